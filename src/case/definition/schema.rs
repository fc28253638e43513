//! The JSON Schema (draft 7) of the tables.

use serde_json::{Map, Value as Json, json};

use super::kinds::{Definition, Definitions, KeyInfo};

/// Defines a name at its first use, and returns a reference to it.
pub(in crate::case) fn reference(
    definitions: &mut Definitions,
    name: &str,
    define: fn(&mut Definitions) -> Json,
) -> Json {
    if !definitions.contains_key(name) {
        // The name is taken first, since a definition may refer to itself.
        definitions.insert(name.to_owned(), Json::Null);
        let schema = define(definitions);
        definitions.insert(name.to_owned(), schema);
    }
    json!({ "$ref": format!("#/definitions/{name}") })
}

pub(in crate::case) fn table_schema<D: Definition>(definitions: &mut Definitions) -> Json {
    let property = |key: &KeyInfo| {
        let mut property = (key.schema)(definitions);
        // JSON Schema draft 7 ignores all keywords beside a `$ref`.
        if property.get("$ref").is_some() {
            property = json!({ "allOf": [property] });
        }
        property["description"] = key.description.trim().into();
        if let Some(default) = key.default {
            property["default"] = default();
        }
        (key.name.to_owned(), property)
    };
    let properties: Map<_, _> = D::KEYS.iter().map(property).collect();
    let required: Json = D::KEYS.iter().filter(|key| key.is_required).map(|key| key.name).collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// The schema of a whole document whose top table is `D`.
pub(in crate::case) fn schema_of<D: Definition>(title: &str) -> Json {
    let mut definitions = Map::new();
    let mut schema =
        json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": title });
    for (key, value) in table_schema::<D>(&mut definitions).as_object().into_iter().flatten() {
        schema[key] = value.clone();
    }
    schema["definitions"] = definitions.into();
    schema
}
