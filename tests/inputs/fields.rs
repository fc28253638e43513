//! An earlier run's fields as the start of a flow.

use super::*;

const VALID: &[u8] = include_bytes!("../fixtures/0.2/earlier.vti");

fn replaced(old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = VALID.windows(old.len()).position(|own| own == old).unwrap();
    [&VALID[..at], new, &VALID[at + old.len()..]].concat()
}

#[test]
fn fields_that_cannot_be_a_start_are_refused_with_the_cause() {
    let mut diverged = VALID.to_vec();
    let velocity = 3 + VALID.windows(3).position(|own| own == b"\">_").unwrap() + 8;
    diverged[velocity..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
    for (bytes, words) in [
        (diverged, "earlier.vti: its `velocity` is not finite"),
        (VALID[..1000].to_vec(), "earlier.vti: it is cut short"),
        (replaced(b"\"raw\"", b"\"base64\""), "another program has saved"),
        (replaced(b"Little", b"Big"), "is not as a run writes"),
    ] {
        assert_refused(case_with("pores.toml", ("earlier.vti", bytes), &[]), words);
    }
    let index = format!("<VTKFile>{}</VTKFile>", r#"<Piece Source="earlier.vti"/>"#.repeat(2));
    let twice = case_with("pores.toml", ("all.pvti", index), &["flow.initial.fields=all.pvti"]);
    assert_refused(twice, "earlier.vti twice");
}
