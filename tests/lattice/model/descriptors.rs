//! Velocity sets: the built-in ones, a user's own, and faulty ones.

use schlieren::lattice::Descriptor;

use crate::common::assert_refused;

const D3Q15: &str = include_str!("../../data/D3Q15.toml");

#[test]
fn sets_have_the_directions_that_their_names_promise() {
    for (name, dimensions, directions) in [("D2Q9", 2, 9), ("D3Q19", 3, 19), ("d3q27", 3, 27)] {
        let set = Descriptor::builtin(name).unwrap();
        assert_eq!((set.dimensions(), set.velocities().len()), (dimensions, directions));
    }
    assert_eq!(Descriptor::parse(D3Q15).unwrap().weights().len(), 15);
    assert_refused(Descriptor::builtin("D3Q18"), "did you mean `D3Q19`?");
}

#[test]
fn each_fault_of_a_set_is_named() {
    for (from, to, words) in [
        ("\"2/9\"", "\"1/4\"", "the weights add up to"),
        ("\"2/9\"", "0", "must be positive"),
        ("[0, 0, -1], ", "", "[0, 0, 1] has no opposite"),
        ("[0, 0, -1]", "[0, 0, 1]", "has no opposite"),
        ("[0, 0, -1]", "[0, 0, -1], [0, 0, -1]", "listed twice"),
        ("[0, 0, 1], [0, 0, -1]", "[0, 0, 2], [0, 0, -2]", "past the nearest cells"),
        ("[0, 0, 1], [0, 0, -1]", "[0, 1, 1], [0, -1, -1]", "not isotropic"),
        ("[0, 0, 1], [0, 0, -1]", "[0, 1], [0, -1]", "needs 3 components"),
        ("weight = \"2/9\"", "wieght = \"2/9\"", "unknown field `wieght`"),
    ] {
        assert!(D3Q15.contains(from));
        assert_refused(Descriptor::parse(&D3Q15.replacen(from, to, 1)), words);
    }
}

#[test]
fn a_set_that_is_isotropic_only_to_second_order_is_refused() {
    let d2q5 = "name = 'D2Q5'\n[[shell]]\nweight = '1/3'\nvelocities = [[0, 0]]\n\
                [[shell]]\nweight = '1/6'\nvelocities = [[1, 0], [-1, 0], [0, 1], [0, -1]]";
    assert_refused(Descriptor::parse(d2q5), "its moment yyxx is 0");
}
