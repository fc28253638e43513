//! Mesh files with the quirks of real exporters, and their repair.

mod common;

use common::{assert_near, assert_refused};
use schlieren::mesh::{Mesh, Shape, Transform};

type Triangle = [[f64; 3]; 3];

fn cube(min: f64, max: f64) -> Vec<Triangle> {
    let mesh = Shape::cuboid([min; 3], [max; 3]).unwrap().to_mesh(3).unwrap();
    mesh.triangles().iter().map(|t| t.map(|v| mesh.vertices()[v as usize])).collect()
}

fn read(name: &str, content: impl AsRef<[u8]>) -> schlieren::Result<Mesh> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    Mesh::read(folder.path().join(name))
}

fn binary(header: &str, triangles: &[Triangle]) -> Vec<u8> {
    let mut bytes = format!("{header:80}").into_bytes();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for triangle in triangles {
        bytes.extend(
            [f64::NAN; 3]
                .iter()
                .chain(triangle.as_flattened())
                .flat_map(|&c| (c as f32).to_le_bytes()),
        );
        bytes.extend([0x1F, 0x7C]);
    }
    bytes
}

fn ascii(name: &str, triangles: &[Triangle]) -> String {
    let facet = |triangle: &Triangle| {
        let vertices = triangle.map(|[x, y, z]| format!("vertex {x:e} {y} {z:+}\n")).concat();
        format!("facet normal nan 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    format!("solid{name}\n{}endsolid{name}\n", triangles.iter().map(facet).collect::<String>())
}

#[test]
fn stl_files_load_whoever_wrote_them() {
    let cube = cube(-1.0, 1.0);
    for (quirk, name, content) in [
        ("binary", "a.stl", binary("", &cube)),
        ("a header that starts like text", "a.STL", binary("solid part", &cube)),
        (
            "bytes after the last triangle",
            "a.stl",
            [binary("solid part", &cube), b"\0\0end\n".to_vec()].concat(),
        ),
        ("no name", "a.stl", ascii("", &cube).into()),
        (
            "upper case and CRLF",
            "a.stl",
            ascii(" part", &cube).to_uppercase().replace('\n', "\r\n").into(),
        ),
        (
            "a mark, a space and a tab",
            "a.stl",
            format!("\u{FEFF} {}", ascii("\tfacet of a vertex", &cube)).into(),
        ),
        ("two solids", "a.stl", (ascii(" a", &cube[..5]) + &ascii(" b", &cube[5..])).into()),
    ] {
        let mesh = read(name, content).unwrap_or_else(|error| panic!("{quirk}: {error}"));
        assert_eq!(
            (mesh.triangles().len(), mesh.vertices().len(), mesh.holes().len()),
            (12, 8, 0),
            "{quirk}"
        );
        assert_near(quirk, mesh.volume(), 8.0, 1e-12);
    }
}

#[test]
fn obj_files_may_have_polygons_groups_negative_indices_and_no_material_file() {
    let pyramid = "mtllib absent.mtl\r\no pyramid\r\nv 0 0 0\r\nv 2 0 0\r\nv 2 2 0\r\nv 0 2 0\r\nv 1 1 3\r\nvt 0 0\r\nvn 0 0 1\r\n\
        g base\r\nusemtl stone\r\nf -2/-1/-1 -3/-1/-1 -4/-1/-1 -5/-1/-1\r\ng sides\r\nf 1 2 5\r\nf 2 3 5\r\nf 3 4 5\r\nf 4 1 5\r\n";
    let mesh = read("pyramid.obj", pyramid).unwrap();
    assert_eq!((mesh.triangles().len(), mesh.holes().len()), (6, 0));
    assert_near("volume", mesh.volume(), 4.0, 1e-12);
}

#[test]
fn broken_files_are_refused_with_their_name() {
    let (whole, text) = (binary("", &cube(0.0, 1.0)), ascii(" a", &cube(0.0, 1.0)));
    assert_refused(read("cut.stl", &whole[..400]), "cut.stl");
    assert_refused(read("cut.stl", &text[..text.len() / 2]), "cut.stl");
    assert_refused(read("empty.stl", ""), "empty.stl");
    assert_refused(read("nan.stl", binary("", &[[[f64::NAN; 3]; 3]])), "triangle 1");
    assert_refused(read("index.obj", "v 0 0 0\nf 1 2 3\n"), "index.obj");
    assert_refused(read("prose.obj", "not a mesh\n"), "prose.obj");
    assert_refused(read("part.step", ""), ".stl or an .obj");
}

#[test]
fn flipped_triangles_are_turned_and_a_cavity_stays_one() {
    let flip = |[a, b, c]: Triangle| [a, c, b];
    let mut triangles = cube(0.0, 3.0);
    triangles[..9].iter_mut().for_each(|triangle| *triangle = flip(*triangle));
    let mut mesh = Mesh::from_triangles(triangles).unwrap();
    assert_eq!(mesh.repair().flipped, 9);
    assert_near("volume", mesh.volume(), 27.0, 1e-12);

    let inside_out = cube(0.0, 3.0).into_iter().map(flip).chain(cube(1.0, 2.0));
    let mut hollow = Mesh::from_triangles(inside_out).unwrap();
    assert_eq!(hollow.repair().flipped, 24);
    assert_near("volume", hollow.volume(), 26.0, 1e-12);
}

#[test]
fn cracks_of_rounding_are_welded_and_doubles_dropped() {
    let mut triangles = cube(0.0, 1.0);
    triangles[0][0][0] += 3e-8;
    triangles.push(triangles[7]);
    let mut mesh = Mesh::from_triangles(triangles).unwrap();
    let repairs = mesh.repair();
    assert_eq!((repairs.welded, repairs.dropped, mesh.holes().len()), (1, 1, 0));
}

#[test]
fn a_hole_is_found_where_it_is_and_can_be_capped() {
    let mesh = Mesh::from_triangles(
        cube(0.0, 2.0).into_iter().filter(|t| t.iter().any(|corner| corner[2] < 2.0)),
    )
    .unwrap();
    let [ref hole] = mesh.holes()[..] else { panic!("expected one hole") };
    assert_eq!((hole.edges, hole.center, hole.width), (4, [1.0, 1.0, 2.0], 2.0));
    assert_near("volume", mesh.capped().volume(), 8.0, 1e-12);
}

#[test]
fn round_shapes_approach_their_volumes_and_face_outward_when_mirrored() {
    let mirror = Transform::scaling([-1.0, 1.0, 1.0]).unwrap();
    let pi = std::f64::consts::PI;
    for (shape, volume) in [
        (Shape::sphere([1.0; 3], 2.0), 32.0 * pi / 3.0),
        (Shape::cylinder([0.0; 3], [3.0, 4.0, 0.0], 1.0), 5.0 * pi),
    ] {
        // A polygon of n sides misses (2 pi / n)² / 6 of its circle; a sphere, 2.5 times as much.
        let mesh = shape.unwrap().transformed(&mirror).to_mesh(200).unwrap();
        assert_near("volume", mesh.volume(), volume, volume * (2.0 * pi / 200.0).powi(2) / 2.0);
    }
}
