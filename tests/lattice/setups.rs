//! Lattices and initial states that the tests of several folders share.

use schlieren::Formula;
use schlieren::cluster::Cluster;
use schlieren::lattice::{
    Boundary, Collision, Face, Lattice, LatticeBuilder, Loads, Obstacle, Precision, Region, Scalar,
    Site, Wetted,
};
use schlieren::mesh::Shape;
use schlieren::ndarray::ArrayD;

use crate::common::device;

const SIZE: [usize; 2] = [40, 16];

pub fn formulas<const N: usize>(texts: [&str; N]) -> [Formula; N] {
    texts.map(|text| Formula::parse(text).unwrap())
}

/// A lattice with these boundaries on x_min, x_max, y_min and y_max.
pub fn duct(tau: f64, faces: [Option<Boundary>; 4]) -> Lattice {
    let mut lattice = Lattice::builder(&SIZE).precision(Precision::F64).build(&device()).unwrap();
    lattice.schedule(Collision::trt(tau), Site::Bulk).unwrap();
    for (face, boundary) in Face::ALL.into_iter().zip(faces) {
        if let Some(boundary) = boundary {
            lattice.schedule(boundary, face).unwrap();
        }
    }
    lattice
}

/// Poiseuille flow with a viscosity of 0.1, run until it is steady.
pub fn poiseuille(inlet: Boundary) -> Lattice {
    let ends = [inlet, Boundary::pressure(0.0), Boundary::wall(), Boundary::wall()];
    let mut lattice = duct(0.8, ends.map(Some));
    lattice.evolve(8000).unwrap();
    lattice
}

/// The pressure gradient of that flow at a peak speed of 0.02.
pub const GRADIENT: f64 = 8.0 * 0.1 * 0.02 / 256.0;

/// A periodic lattice in double precision with the TRT collision.
pub fn fluid(size: &[usize], tau: f64) -> Lattice {
    let mut lattice = Lattice::builder(size).precision(Precision::F64).build(&device()).unwrap();
    lattice.schedule(Collision::trt(tau), Site::Bulk).unwrap();
    lattice
}

/// An obstacle with the fluid inside it.
pub fn pipe(shape: Shape) -> Obstacle {
    Obstacle::new([shape]).wetted(Wetted::Inside)
}

/// A state that differs in every cell and every moment, with no symmetry to hide a wrong index.
pub fn rough(dimensions: usize) -> impl Fn([f64; 3]) -> (f64, [f64; 3]) + Copy {
    move |[x, y, z]| {
        let noise = |n: f64| 0.03 * (n * (1.3 * x + 2.9 * y + 4.7 * z) + x * y).sin();
        (1.0 + noise(1.0), [noise(2.0), noise(3.0), if dimensions == 3 { noise(4.0) } else { 0.0 }])
    }
}

pub fn blocks(count: usize) -> Cluster {
    Cluster::new(vec![device(); count]).unwrap()
}

/// An inlet, an outflow, a warm rod that spins across the cuts, and a thin sheet.
pub fn with_every_feature(builder: &LatticeBuilder, on: &Cluster, periodic: bool) -> Lattice {
    let heat = Scalar::new("heat", 0.02).reference(300.0).buoyancy(&[0.0, 1e-4], 300.0);
    let mut lattice = builder.clone().scalar(heat).build(on).unwrap();
    lattice.schedule(Collision::regularized(0.55).smagorinsky(0.2), Site::Bulk).unwrap();
    lattice.set_acceleration([Formula::parse("1e-5 * y").unwrap(), 0.0.into()]).unwrap();
    let inlet = Boundary::velocity([0.05, 0.02]).ramp(30.0).scalar("heat", 300.0);
    lattice.schedule(inlet, Face::XMin).unwrap();
    lattice.schedule(Boundary::outflow(0.0), Face::XMax).unwrap();
    if !periodic {
        lattice.schedule(Boundary::wall().scalar_flux("heat", 0.01), Face::YMin).unwrap();
        lattice.schedule(Boundary::slip(), Face::YMax).unwrap();
    }
    let rod = Boundary::spinning_wall(&[5.2, 4.4], [0.0, 0.0, 0.01]).scalar("heat", 302.0);
    lattice.schedule(rod, Shape::circle([5.2, 4.4], 2.0).unwrap()).unwrap();
    let sheet = Shape::cuboid([8.0, 5.8, -1.0], [11.0, 6.1, 1.0]).unwrap();
    lattice.schedule(Boundary::wall(), sheet).unwrap();
    lattice.initialize(rough(2)).unwrap();
    lattice
}

#[derive(Debug, PartialEq)]
pub struct Observations {
    pub fields: Vec<ArrayD<f64>>,
    pub loads: Loads,
    pub totals: Vec<f64>,
}

impl Observations {
    /// Says where they differ.
    #[track_caller]
    pub fn assert_same(&self, other: &Self, what: impl std::fmt::Display) {
        for (n, (own, other)) in self.fields.iter().zip(&other.fields).enumerate() {
            let differing = own
                .indexed_iter()
                .zip(other)
                .find(|(own, other)| own.1.to_bits() != other.to_bits());
            assert!(differing.is_none(), "{what}: field {n} has {differing:?}");
        }
        assert_eq!((&self.loads, &self.totals), (&other.loads, &other.totals), "{what}");
    }
}

/// Takes some steps, and reads the lattice in every way.
pub fn advance(lattice: &mut Lattice, steps: u64) -> Observations {
    lattice.evolve(steps).unwrap();
    lattice.accumulate().unwrap();
    let (all, dimensions) = (lattice.region(), lattice.size().len());
    let points =
        (0..8).map(|n| [2.9, 0.3 + f64::from(n), 0.1 + 0.8 * f64::from(n)][..dimensions].to_vec());
    let probe = lattice.probe(points).unwrap();
    let some = Region::new(&vec![1; dimensions], lattice.size()).unwrap().every(3);
    let mut fields = vec![
        lattice.moments(),
        lattice.moments_in(&some),
        lattice.vorticity_in(&all),
        lattice.rms_in(&all),
        lattice.read(&probe).map(|rows| rows.into_dyn()),
    ];
    fields.extend((!lattice.scalar_names().is_empty()).then(|| lattice.scalar_in("heat", &all)));
    let mut totals = lattice.means().unwrap();
    totals.push(lattice.energy().unwrap().enstrophy);
    Observations {
        fields: fields.into_iter().map(Result::unwrap).collect(),
        loads: lattice.loads().unwrap(),
        totals,
    }
}
