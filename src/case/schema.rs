//! The JSON Schema of a case file, from the list of its keys in `schema.toml`.

use serde_json::{Map, Value as Json, json};
use toml::Table;

use super::Case;

const KEYS: &str = include_str!("schema.toml");

impl Case {
    /// A JSON Schema (draft 7) of case files, with which editors complete and explain keys.
    pub fn schema() -> String {
        let mut definitions = Map::new();
        for (name, definition) in KEYS.parse::<Table>().unwrap_or_default() {
            let alias = definition.as_str().map(kind);
            definitions
                .insert(name, alias.or(definition.as_table().map(object)).unwrap_or_default());
        }
        let mut schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "A case of schlieren" });
        for (key, value) in
            definitions.shift_remove("case").iter().filter_map(Json::as_object).flatten()
        {
            schema[key] = value.clone();
        }
        schema["definitions"] = definitions.into();
        format!("{schema:#}")
    }
}

fn object(keys: &Table) -> Json {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (key, entry) in keys {
        let (written, meaning) =
            entry.as_str().and_then(|text| text.split_once(": ")).unwrap_or_default();
        required.extend(written.starts_with('!').then_some(key));
        let mut property = kind(written.trim_start_matches('!'));
        // Draft 7 passes over whatever stands beside a reference.
        if property.get("$ref").is_some() {
            property = json!({ "allOf": [property] });
        }
        property["description"] = meaning.into();
        properties.insert(key.clone(), property);
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn kind(written: &str) -> Json {
    let within = |open, close| written.strip_prefix(open)?.strip_suffix(close);
    if written.contains(" | ") {
        json!({ "anyOf": written.split(" | ").map(kind).collect::<Json>() })
    } else if let Some(item) = within('[', ']') {
        json!({ "type": "array", "items": kind(item) })
    } else if let Some(entry) = within('{', '}') {
        json!({ "type": "object", "additionalProperties": kind(entry) })
    } else if let Some(words) = within('<', '>') {
        json!({ "enum": words.split(' ').collect::<Json>() })
    } else if ["number", "string", "boolean"].contains(&written) {
        json!({ "type": written })
    } else {
        json!({ "$ref": format!("#/definitions/{written}") })
    }
}
