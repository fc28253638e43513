//! The registry of derived fields.

use schlieren::lattice::{DerivedField, Region, Scales};

use crate::common::assert_near;
use crate::setups::fluid;

#[test]
fn a_rigid_rotation_has_twice_its_rate_as_vorticity_and_its_square_as_q_in_si() {
    let (scales, rate) = (Scales::new(1e-3, 2.0, 0.1, 1000.0).unwrap(), 50.0);
    for dimensions in [2, 3] {
        let (mut lattice, spin) = (fluid(&[9; 3][..dimensions], 0.8), rate * scales.time_step());
        lattice.initialize(|[x, y, _]| (1.0, [spin * (4.5 - y), spin * (x - 4.5), 0.0])).unwrap();
        let middle = Region::new(&[4; 3][..dimensions], &[5; 3][..dimensions]).unwrap();
        for (field, expected) in
            [(DerivedField::Vorticity, 2.0 * rate), (DerivedField::QCriterion, rate * rate)]
        {
            let values = field.to_si(lattice.derived_in(field, &middle).unwrap(), &scales);
            assert_eq!(values.len(), field.components(dimensions));
            // Finite differences are exact for a linear field, and the last component is about z.
            assert_near(field.name(), values.last().unwrap() / expected, 1.0, 1e-12);
        }
    }
}
