//! The keys that choose a flow's numerical models. Their words come from the lattice's registries.

use serde_json::json;

use crate::case::context::{Context, Input, wrong_data};
use crate::case::data::Data;
use crate::case::definition::{Key, Quantity, Value, Word, either, table, text_kind, words};
use crate::error::Result;
use crate::lattice::{CollisionModel, Descriptor, Precision, Storage, SubgridModel, WallModel};
use crate::setup::require_at;
use crate::units::Dimension;

words!(impl CollisionModel, SubgridModel, Precision);

/// `None` selects the fastest storage scheme.
impl Word for Option<Storage> {
    fn all() -> Vec<Self> {
        [None].into_iter().chain(Storage::ALL.iter().copied().map(Some)).collect()
    }

    fn word(self) -> String {
        self.map_or("fastest".to_owned(), |storage| storage.to_string())
    }
}

impl Word for Option<SubgridModel> {
    fn all() -> Vec<Self> {
        [None].into_iter().chain(SubgridModel::ALL.iter().copied().map(Some)).collect()
    }

    fn word(self) -> String {
        self.map_or("none".to_owned(), |model| model.to_string())
    }
}

impl Word for Option<WallModel> {
    fn all() -> Vec<Self> {
        [None].into_iter().chain(WallModel::ALL.iter().copied().map(Some)).collect()
    }

    fn word(self) -> String {
        self.map_or("none".to_owned(), |model| model.to_string())
    }
}

words! {
    /// Where a body's wall lies between two cells.
    Walls {
        /// At its true position, by interpolated bounce-back.
        Curved = "curved",
        /// Halfway, by simple bounce-back.
        Staircase = "staircase",
    }
}

table! {
    /// A subgrid-scale model for large-eddy simulation (LES), with its constant.
    Subgrid as "subgrid" {
        /// The model.
        required kind as "type": SubgridModel,
        /// The model's constant, which for Smagorinsky's is 0.17 by default.
        optional constant: Quantity,
    }
}

either! {
    /// A [`SubgridModel`], `None`, or a [`Subgrid`] table.
    SubgridChoice, SubgridForm { Name(Option<SubgridModel>), Table(Subgrid) }
}

text_kind! {
    /// The name of a built-in velocity set, or the path of a descriptor file.
    DescriptorName,
    json!({ "anyOf": [{ "enum": ["D2Q9", "D3Q19", "D3Q27"] }, { "type": "string" }] })
}

/// The model and its constant.
pub(super) fn read_subgrid(value: Value<'_, SubgridChoice>) -> Result<Option<(SubgridModel, f64)>> {
    match value.form() {
        SubgridForm::Name(name) => {
            name.name_or_table()?;
            Ok(name.word("subgrid model")?.map(|model| (model, model.default_constant())))
        }
        SubgridForm::Table(table) => {
            let table = table.table()?;
            let model = table.kind()?.word("type")?;
            let positive = |constant: Value<'_, Quantity>| constant.positive(Dimension::NUMBER);
            Ok(Some((model, table.constant().or(model.default_constant(), positive)?)))
        }
    }
}

/// Reads ahead a key on which another key's default depends. An invalid value is reported later,
/// when the key itself is read.
pub(super) fn peek<W: Word>(key: Key<'_, W>) -> Option<W> {
    key.get()?.word(key.name).ok()
}

pub(super) fn read_storage(
    key: Key<'_, Option<Storage>>,
    collision: CollisionModel,
) -> Result<Option<Storage>> {
    let storage = key.word_or(None)?;
    if let Some((value, storage)) = key.get().zip(storage) {
        let held = CollisionModel::ALL.iter().filter(|&&own| storage.supports(own));
        let held = Vec::from_iter(held.map(|own| format!("`{own}`"))).join(" or the ");
        require_at!(
            value,
            storage.supports(collision),
            "{storage} need the {held} collision, not `{collision}`"
        );
    }
    Ok(storage)
}

pub(super) fn read_sparse(value: Value<'_, bool>, storage: Option<Storage>) -> Result<bool> {
    let is_sparse = value.boolean()?;
    if let Some(storage) = storage.filter(|own| is_sparse && !own.can_be_sparse()) {
        let cause = "is swept in whole layers, so it cannot be sparse; choose another";
        return Err(value.location.error(format_args!("the storage `{storage}` {cause}")));
    }
    Ok(is_sparse)
}

pub(super) fn read_descriptor(
    context: &Context<'_>,
    key: Key<'_, DescriptorName>,
    collision: CollisionModel,
    dimensions: usize,
) -> Result<Descriptor> {
    let name = key.or(collision.default_descriptor(dimensions), Value::text)?;
    let Some(value) = key.get() else { return Descriptor::builtin(name) };
    let descriptor = if name.contains(['.', '/', '\\']) || context.has_data(name) {
        match context.input(value)? {
            Input::File(path) => {
                context.once(value.location, || value.location.wrap(Descriptor::read(path)))?
            }
            Input::Memory(Data::Descriptor(descriptor)) => descriptor.clone(),
            Input::Memory(other) => return Err(wrong_data(value.location, other, "a descriptor")),
        }
    } else {
        value.location.wrap(Descriptor::builtin(name))?
    };
    require_at!(
        value,
        descriptor.dimensions() == dimensions,
        "{name} has {} dimensions, but `size` has {dimensions}",
        descriptor.dimensions()
    );
    Ok(descriptor)
}
