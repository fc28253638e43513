//! The shapes and the places of a GDML file's volumes.

use std::f64::consts::PI;

use schlieren::gdml::Gdml;

use crate::common::{assert_near, device, gdml};
use crate::*;

/// The volume that holds each point.
fn volumes_at<'a>(detector: &'a Gdml, scene: &Scene, points: &[[f64; 3]]) -> Vec<&'a str> {
    let name = |solid: usize| detector.volumes()[scene.solids()[solid].body].name();
    scene.solids_at(points).unwrap().into_iter().map(|own| own.map_or("", name)).collect()
}

#[test]
fn each_point_lies_in_the_volume_in_which_geant4_finds_it() {
    let detector = Gdml::read("tests/data/odd_solids.gdml").unwrap();
    let scene = detector.scene().unwrap().build(&device()).unwrap();
    assert_eq!(scene.warnings(), [""; 0]);
    let mut table = csv::Reader::from_path("tests/data/odd_solids.csv").unwrap();
    let rows: Vec<([f64; 3], String)> = table.deserialize().map(Result::unwrap).collect();
    let points = Vec::from_iter(rows.iter().map(|row| row.0.map(|mm| mm / 1e3)));
    let found = volumes_at(&detector, &scene, &points);
    let wrong = Vec::from_iter(rows.iter().zip(found).filter(|(row, found)| row.1 != *found));
    assert!(rows.len() > 500 && wrong.is_empty(), "{wrong:?}");
}

/// The elements that define the solid `S`, in millimetres and radians, and its volume.
fn closed_forms() -> Vec<(&'static str, f64)> {
    let frustum = |a: f64, b: f64, height: f64| height / 3.0 * (a + (a * b).sqrt() + b);
    vec![
        (r#"<trd name="S" x1="6" x2="2" y1="3" y2="1" z="5"/>"#, frustum(18.0, 2.0, 5.0)),
        (r#"<para name="S" x="4" y="3" z="5" alpha="0.3" theta="0.2" phi="1"/>"#, 60.0),
        (
            r#"<trap name="S" z="5" theta="0.2" phi="1" y1="4" x1="3" x2="5" alpha1="0.1" y2="2" x3="1.5" x4="2.5" alpha2="0.1"/>"#,
            frustum(16.0, 4.0, 5.0),
        ),
        (r#"<tube name="S" rmin="1" rmax="3" z="4" startphi="1" deltaphi="4"/>"#, 64.0),
        (
            r#"<cutTube name="S" rmax="2" z="6" deltaphi="twopi" lowX="0.3" lowZ="-1" highY="0.4" highZ="1"/>"#,
            24.0 * PI,
        ),
        (
            r#"<cone name="S" rmin1="1" rmax1="4" rmin2="0.5" rmax2="2" z="5" deltaphi="2"/>"#,
            frustum(15.0, 3.75, 5.0),
        ),
        (
            r#"<sphere name="S" rmin="2" rmax="4" startphi="-1" deltaphi="5" starttheta="pi/3" deltatheta="pi/3"/>"#,
            5.0 * 56.0 / 3.0,
        ),
        (r#"<orb name="S" r="3"/>"#, 36.0 * PI),
        (r#"<torus name="S" rmin="1" rmax="2" rtor="3" deltaphi="3"/>"#, 27.0 * PI),
        (r#"<ellipsoid name="S" ax="2" by="3" cz="4" zcut1="0" zcut2="4"/>"#, 16.0 * PI),
        (r#"<eltube name="S" dx="2" dy="3" dz="2"/>"#, 24.0 * PI),
        (r#"<elcone name="S" dx="0.5" dy="1" zmax="3" zcut="1"/>"#, PI * frustum(8.0, 2.0, 2.0)),
        (r#"<paraboloid name="S" rlo="1" rhi="3" dz="2"/>"#, 20.0 * PI),
        (r#"<hype name="S" rmin="1" rmax="2" outst="pi/4" z="6"/>"#, 36.0 * PI),
        (
            r#"<polycone name="S" deltaphi="twopi"><zplane z="0" rmax="1"/><zplane z="2" rmax="3"/><zplane z="2" rmax="2"/><zplane z="5" rmax="2"/></polycone>"#,
            PI * (frustum(1.0, 9.0, 2.0) + 12.0),
        ),
        // The radii of a polyhedra go to its flats, and those of a generic one to its corners.
        (
            r#"<polyhedra name="S" deltaphi="twopi" numsides="4"><zplane z="0" rmin="1" rmax="2"/><zplane z="3" rmin="1" rmax="2"/></polyhedra>"#,
            36.0,
        ),
        (
            r#"<genericPolyhedra name="S" deltaphi="twopi" numsides="4"><rzpoint r="0" z="0"/><rzpoint r="3" z="0"/><rzpoint r="3" z="2"/><rzpoint r="0" z="2"/></genericPolyhedra>"#,
            36.0,
        ),
        (
            r#"<xtru name="S"><twoDimVertex x="0" y="0"/><twoDimVertex x="0" y="4"/><twoDimVertex x="2" y="2"/><twoDimVertex x="4" y="4"/><twoDimVertex x="4" y="0"/><section zOrder="0" zPosition="0" scalingFactor="1"/><section zOrder="1" zPosition="3" xOffset="1" scalingFactor="0.5"/></xtru>"#,
            frustum(12.0, 3.0, 3.0),
        ),
        (r#"<twistedbox name="S" PhiTwist="0.7" x="3" y="4" z="5"/>"#, 60.0),
        (
            r#"<box name="S1" x="4" y="4" z="4"/><tube name="S2" rmax="1" z="4" deltaphi="twopi"/>
            <subtraction name="S"><first ref="S1"/><second ref="S2"/><rotation name="r" x="pi/2"/></subtraction>"#,
            64.0 - 4.0 * PI,
        ),
        (
            r#"<box name="S1" x="4" y="4" z="4"/>
            <union name="S"><first ref="S1"/><second ref="S1"/><position name="p" x="1" y="2"/></union>"#,
            104.0,
        ),
        (
            r#"<orb name="S1" r="2"/><scaledSolid name="S"><solidref ref="S1"/><scale name="s" x="1" y="2" z="1.5"/></scaledSolid>"#,
            32.0 * PI,
        ),
    ]
}

#[test]
fn each_solid_has_the_volume_of_its_closed_form() {
    const POINTS: u32 = 1 << 16;
    // The powers of the inverse of the root of x⁴ = x + 1 make a low-discrepancy sequence.
    const STRIDE: DVec3 = DVec3::new(0.819_172_513_396, 0.671_043_606_704, 0.549_700_477_902);
    let (mut solids, mut volumes, mut placed) = (String::new(), String::new(), String::new());
    for (n, (elements, _)) in closed_forms().into_iter().enumerate() {
        solids += &elements.replace("\"S", &format!("\"s{n}_"));
        volumes += &format!(
            r#"<volume name="v{n}"><materialref ref="glass"/><solidref ref="s{n}_"/></volume>"#
        );
        placed += &format!(
            r#"<physvol><volumeref ref="v{n}"/><position name="p" x="15*{n}"/></physvol>"#
        );
    }
    let detector = super::detector_of(gdml(["", &solids, &volumes, &placed]));
    let scene = detector.scene().unwrap().build(&device()).unwrap();
    for (volume, (elements, expected)) in detector.volumes()[1..].iter().zip(closed_forms()) {
        let bounds = volume.shape().transformed(&volume.placements()[0].transform()).bounds();
        let (low, size) = (DVec3::from(bounds.min), DVec3::from(bounds.size()));
        let point = |n| (low + (STRIDE * f64::from(n)).fract() * size).to_array();
        let found = volumes_at(&detector, &scene, &Vec::from_iter((1..=POINTS).map(point)));
        let inside = found.iter().filter(|&&name| name == volume.name()).count();
        let found = 1e9 * size.element_product() * inside as f64 / f64::from(POINTS);
        // Such points err as those near the surface do, whose number goes as the power 2/3.
        let error = 1e9 * size.element_product() * f64::from(POINTS).powf(-2.0 / 3.0);
        assert_near(elements, found, expected, 4.0 * error);
    }
}
