//! Columns of many types, which `tests/data/typed_tables.py` wrote with pyarrow, DuckDB and NumPy.

use std::path::Path;

use schlieren::photon::Step;

use super::*;

/// Reads a file's only step. Its time comes from the column whose title ends in `column`
/// underscores.
pub fn step(file: impl AsRef<Path>, column: usize) -> schlieren::Result<Step> {
    let others = (0..20).filter(|&n| n != column).map(|n| format!("time{}", "_".repeat(n)));
    let others: Vec<String> = others.collect();
    let others: Vec<&str> = others.iter().map(String::as_str).collect();
    Step::read(Path::new("tests/data").join(file), &others).map(|steps| steps[0])
}

#[test]
fn decimals_unsigned_integers_and_half_floats_keep_their_values() {
    for file in ["arrow.parquet", "duckdb.parquet", "numpy.npz"] {
        let Step { from, to, beta, event, .. } = step(file, 0).unwrap();
        assert_eq!(
            (from, to, beta, event),
            ([-12.5, 0.1, -0.375], [1e7, -3.0, 200.0], 0.5, 3_000_000_000),
            "{file}"
        );
    }
}

#[test]
fn a_time_is_in_the_unit_of_its_type() {
    for (column, time) in [5.0, 5e-3, 5e-6, 5e-9, 5.0, 5e-9, 5e-6, 5e-9].into_iter().enumerate() {
        assert_eq!(step("arrow.parquet", column).unwrap().time, time, "column {column}");
    }
    assert_eq!(step("duckdb.parquet", 0).unwrap().time, 5e-6);
}

#[test]
fn other_types_are_rejected_by_name() {
    let faults = [
        "type DATE",
        "type UTF8",
        "type BOOLEAN",
        "one number in every row",
        "one number in every row",
    ];
    for (column, words) in (8..).zip(faults) {
        assert_refused(step("arrow.parquet", column), words);
    }
    assert_refused(step("duckdb.parquet", 1), "`time_`: the type INTERVAL");
    assert_refused(step("numpy.npz", 1), "`time_` has the dtype `<m8[ns]`");
}
