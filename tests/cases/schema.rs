//! The schema and the reader know the same keys.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;

fn listed(table: &str) -> BTreeSet<String> {
    let root: Json = serde_json::from_str(&Case::schema()).unwrap();
    let table = root["definitions"].get(table).unwrap_or(&root);
    table["properties"].as_object().into_iter().flatten().map(|entry| entry.0.clone()).collect()
}

#[test]
fn the_fixtures_use_every_key_of_the_schema() {
    let used = Fixture::all().into_iter().flat_map(|own| keys_of(&own.document).unwrap());
    let used: BTreeSet<_> =
        used.map(|key| (key.table, key.pointer.rsplit('/').next().unwrap().to_owned())).collect();
    let root: Json = serde_json::from_str(&Case::schema()).unwrap();
    let tables =
        root["definitions"].as_object().unwrap().keys().map(String::as_str).chain(["case"]);
    let all =
        tables.flat_map(|table| listed(table).into_iter().map(move |key| (table.to_owned(), key)));
    assert_eq!(Vec::from_iter(all.filter(|key| !used.contains(key))), []);
}

#[test]
fn each_table_refuses_an_unknown_key_and_offers_only_those_of_the_schema() {
    for fixture in Fixture::all() {
        let keys = keys_of(&fixture.document).unwrap();
        let tables = keys.iter().filter(|key| !key.table.is_empty());
        for (pointer, table) in BTreeMap::from_iter(
            tables.map(|key| (key.pointer.rsplit_once('/').unwrap().0, &key.table)),
        ) {
            let mut document = fixture.document.clone();
            document.pointer_mut(pointer).unwrap()["qqqq"] = json!(1);
            assert!(keys_of(&document).is_err(), "the schema takes anything in {pointer}");
            let message = fixture.read(&document).expect_err(pointer).to_string();
            let choices =
                message.split_once("qqqq: unknown key; the choices are ").expect(&message).1;
            let choices =
                choices.split(", ").map(|word| word.trim_matches('`').to_owned()).collect();
            assert!(listed(table).is_superset(&choices), "[{table}] lacks one of {choices:?}");
        }
    }
}

#[test]
fn every_example_is_read_and_fits_the_schema() {
    let mut cases = contents(Path::new("examples"));
    cases.retain(|path, _| path.extension().is_some_and(|own| own == "toml"));
    assert!(cases.len() > 20);
    for (path, text) in cases {
        Case::read(&path).unwrap();
        keys_of(&toml::from_slice(&text).unwrap()).map_err(|fault| (path, fault)).unwrap();
    }
}
