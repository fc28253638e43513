//! Mesh files with the quirks of real exporters, and their repair.

mod common;

use common::{Random, assert_near, assert_refused};
use glam::DVec3;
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
fn stl_files_load_despite_the_quirks_of_exporters() {
    let cube = cube(-1.0, 1.0);
    for (quirk, name, content) in [
        ("binary", "a.stl", binary("", &cube)),
        ("a header that starts like text", "a.STL", binary("solid part", &cube)),
        (
            "bytes after the last triangle",
            "a.stl",
            [binary("solid part", &cube), b"\0\0end\n".to_vec()].concat(),
        ),
        ("zeros after it", "a.stl", [binary("", &cube), vec![0; 100]].concat()),
        ("a remark after it", "a.stl", [binary("", &cube), (30..130).collect()].concat()),
        (
            "too low a count",
            "a.stl",
            [&binary("", &cube[..5]), &binary("", &cube[5..])[84..], b"end"].concat(),
        ),
        ("a count of zero", "a.stl", [&binary("", &[]), &binary("", &cube)[84..]].concat()),
        ("no name", "a.stl", ascii("", &cube).into()),
        (
            "upper case and CRLF",
            "a.stl",
            ascii(" part", &cube).to_uppercase().replace('\n', "\r\n").into(),
        ),
        (
            "a BOM, a space and a tab",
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
fn obj_files_may_have_continued_lines_comments_junk_and_any_line_ends() {
    let plain = "v 0 0 0\nv 3 0 0\nv 0 2 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
    let expected = read("plain.obj", plain).unwrap();
    assert_near("volume", expected.volume(), 1.0, 1e-12);
    for text in [
        plain.replace(' ', " \\ \r\n\t"),
        plain.replace(' ', "\\\n"),
        plain.replace('\n', "# 1 2 \\\n"),
        plain.replacen('\n', "\r", 5) + "\x1a",
        plain.replace(
            '\n',
            "\nusemtl\nvn -1.#IND\nvt\ns ?\nl 9 99\nfoo 1 2 3\nmtllib C:\\parts\\\n",
        ),
        plain.replace("2 3 4", "2/9/9 3//0 4/").replace("v 3 0 0", "v 3 0 0 255 0 0"),
        plain.replace("v 0 0 1\n", "") + "v 0 0 1",
    ] {
        assert_eq!(read("quirk.obj", &text).unwrap(), expected, "{text}");
    }
    assert_refused(read("a.obj", plain.replace("2 4", "2 \\\r5")), "line 6: `5` names no vertex");
    assert_refused(read("a.obj", plain.replace("3 0 0", "3,5 0 0")), "line 2: a vertex is three");
}

#[test]
fn broken_files_are_rejected_with_their_name() {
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
fn repair_orients_triangles_outward_and_keeps_cavities() {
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
fn rounding_cracks_are_welded_and_duplicate_triangles_are_dropped() {
    let mut triangles = cube(0.0, 1.0);
    triangles[0][0][0] += 3e-8;
    triangles.push(triangles[7]);
    let mut mesh = Mesh::from_triangles(triangles).unwrap();
    let repairs = mesh.repair();
    assert_eq!((repairs.welded, repairs.dropped, mesh.holes().len()), (1, 1, 0));
}

/// A box whose faces are tessellated separately, each into a grid with the given number of squares
/// per side. T-junctions arise wherever two grids differ. Each corner is off by up to `gap` on each
/// axis.
fn patched(sides: [f64; 3], grids: &[usize], gap: f64, place: &Transform) -> Mesh {
    let (mut random, mut triangles) = (Random(3), Vec::new());
    for (face, &count) in grids.iter().enumerate() {
        for square in 0..count * count {
            let corner = |[u, v]: [usize; 2]| {
                let mut point = [(face % 2) as f64; 3];
                point[(face / 2 + 1 + face % 2) % 3] = (square % count + v) as f64 / count as f64;
                point[(face / 2 + 2 - face % 2) % 3] = (square / count + u) as f64 / count as f64;
                let point =
                    [0, 1, 2].map(|k| point[k] * sides[k] + gap * (2.0 * random.uniform() - 1.0));
                place.apply(point).map(|c| f64::from(c as f32))
            };
            let [a, b, c, d, e, f] = [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]].map(corner);
            triangles.extend([[a, b, c], [d, e, f]]);
        }
    }
    Mesh::from_triangles(triangles).unwrap()
}

#[test]
fn cracks_and_t_junctions_are_closed_at_any_rotation_scale_and_position() {
    let tilt = Transform::rotation([1.0, 2.0, 3.0], 0.7).unwrap();
    for grids in [[1; 6], [1, 7, 2, 3, 5, 4]] {
        for (sides, gap, offset) in [
            ([1.0; 3], 0.0, 0.0),
            ([1.0; 3], 1e-6, 0.0),
            ([3e-4, 2e-4, 1e-4], 3e-10, 0.0),
            ([500.0, 20.0, 20.0], 5e-4, 0.0),
            ([1.0, 1.0, 1e-3], 1e-6, 0.0),
            ([1.0; 3], 1e-6, 3000.0),
        ] {
            let place = tilt.then(&Transform::translation([offset, -offset, 0.0]));
            let (mut mesh, what) =
                (patched(sides, &grids, gap, &place), format!("{grids:?}, {sides:?}, {gap}"));
            let repairs = mesh.repair();
            assert_eq!(
                (mesh.holes(), repairs.flipped, repairs.split > 0),
                (vec![], 0, grids[1] > 1),
                "{what}"
            );
            // No vertex is farther from its place than the gap and the rounding allow.
            let [a, b, c] = sides;
            let error = 2.0 * (gap + f64::from(f32::EPSILON) * (offset + a));
            assert_near(&what, mesh.volume(), a * b * c, 2.0 * (a * b + b * c + c * a) * error);
        }
    }
}

#[test]
fn a_crack_is_closed_where_an_edge_is_shorter_than_the_gap() {
    // Near each pole lies a ring whose edges are shorter than the cracks are wide.
    let profile = [[0.0, 1.0], [1e-7, 1.0], [1.0, 0.0], [1e-7, -1.0], [0.0, -1.0]];
    let (whole, mut random) = (Mesh::revolve(&profile, 12).unwrap(), Random(5));
    let mut jittered = |vertex: u32| {
        whole.vertices()[vertex as usize].map(|c| c + 4e-6 * (random.uniform() - 0.5))
    };
    let mut mesh =
        Mesh::from_triangles(whole.triangles().iter().map(|t| t.map(&mut jittered))).unwrap();
    mesh.repair();
    assert_eq!((mesh.holes(), mesh.triangles().len()), (vec![], 24));
    // Two pyramids of height 1 stand on a dodecagon of area 3. Their surface is under 9.
    assert_near("volume", mesh.volume(), 2.0, 9.0 * 4e-6);
}

#[test]
fn closing_cracks_keeps_thin_walls_narrow_tubes_and_true_gaps() {
    // The wall is thinner than the widest crack that is closed.
    let mut foil = patched([1.0, 1.0, 4e-6], &[1, 1, 1, 1, 3, 3], 1e-8, &Transform::IDENTITY);
    foil.repair();
    assert_eq!(foil.holes(), []);
    assert_near("foil", foil.volume(), 4e-6, 2e-7);

    let mut fibre = Mesh::revolve(&[[1e-3, 500.0], [1e-3, 0.0]], 16).unwrap();
    assert_eq!((fibre.repair(), fibre.holes().len()), (Default::default(), 2));

    let mut lidless = patched([1.0; 3], &[1, 2, 3, 4, 5], 1e-6, &Transform::IDENTITY);
    lidless.repair();
    let [ref hole] = lidless.holes()[..] else { panic!("expected one hole") };
    assert_eq!(hole.edges, 1 + 2 + 3 + 4);

    let lift = |triangle: Triangle| match triangle.iter().all(|corner| corner[2] == 1.0) {
        true => triangle.map(|corner| (DVec3::from(corner) + 2e-5 * DVec3::Z).into()),
        false => triangle,
    };
    let mut ajar = Mesh::from_triangles(cube(0.0, 1.0).into_iter().map(lift)).unwrap();
    assert_eq!((ajar.repair(), ajar.holes().len()), (Default::default(), 2));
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

#[test]
fn a_closed_profile_faces_outward_however_it_is_listed() {
    let down = [[0.0, 3.0], [1.0, 0.0], [1.0, 0.0], [0.0, 0.0]];
    let ring = [[1.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
    // With four segments each circle becomes a square, of 2 / pi times its area.
    for (profile, volume) in [(&down[..], 2.0), (&ring, 6.0)] {
        for points in [profile.to_vec(), profile.iter().rev().copied().collect()] {
            let shape = Shape::revolved(&points).unwrap();
            assert!(shape.is_closed() && shape.is_round());
            assert_near("volume", shape.to_mesh(4).unwrap().volume(), volume, 1e-12);
        }
    }
    assert!(!Shape::revolved(&down[..2]).unwrap().is_closed());
    assert_refused(Shape::revolved(&[[0.0, 1.0], [0.0, 0.0]]), "one of them off the axis");
    assert_refused(Shape::revolved(&[[1.0, 1.0], [1.0, f64::NAN]]), "point 2 of the profile");
    assert_refused(Shape::cone([0.0; 3], [1.0; 3], 0.0, 0.0), "negative or both zero");
}

#[test]
fn a_slanted_cone_has_the_bounds_of_its_rim_and_its_apex() {
    let bounds = Shape::cone([0.0; 3], [3.0, 4.0, 0.0], 1.0, 0.0).unwrap().bounds();
    assert!(DVec3::from(bounds.min).abs_diff_eq(DVec3::new(-0.8, -0.6, -1.0), 1e-12));
    assert!(DVec3::from(bounds.max).abs_diff_eq(DVec3::new(3.0, 4.0, 1.0), 1e-12));
}

#[test]
fn booleans_have_bounds_and_limits_and_stay_booleans_when_faceted() {
    let ball = |x| Shape::sphere([x, 0.0, 0.0], 1.0).unwrap();
    let length = |shape: schlieren::Result<Shape>| shape.unwrap().bounds().size()[0];
    let pair = [0.0, 1.5].map(ball);
    assert_eq!(length(Shape::union(pair.clone())), 3.5);
    assert_eq!(length(Shape::intersection(pair.clone())), 0.5);
    let bitten = Shape::difference(pair).unwrap();
    let faceted = bitten.faceted(8).unwrap();
    assert!(bitten.is_round() && !faceted.is_round());
    assert_refused(faceted.to_mesh(8), "cannot be turned into one mesh");

    let sleeve = Shape::revolved(&[[1.0, 1.0], [1.0, 0.0]]).unwrap();
    assert_refused(Shape::union([ball(0.0), sleeve]), "shape 2 is open");
    assert_refused(Shape::union([ball(0.0)]), "two shapes or more");
    assert_refused(Shape::intersection([0.0, 3.0].map(ball)), "do not overlap");
    assert_refused(Shape::union(std::iter::repeat(ball(0.0))), "at most 4096 shapes");
    let nested = |depth| (0..depth).try_fold(ball(0.0), |own, _| Shape::union([own, ball(1.0)]));
    assert_eq!(length(nested(16)), 3.0);
    assert_refused(nested(17), "at most 16 deep");
}
