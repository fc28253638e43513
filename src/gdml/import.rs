//! A GDML file with what its user overrides, and the scene of those.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names::{hint, is_called, without_address};
use super::optics::WlsDelay;
use super::structure::{Attachment, Detector, Volume, place_volumes, read_detector};
use crate::error::{Error, Result, invalid, require};
use crate::photon::{Body, Border, Material, Part, Scene, SceneBuilder, Solid, Surface};

/// A detector from a GDML file. Clones share what has been read.
///
/// A name may be given with or without the address that Geant4 appends, such as `0x7f3a10`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Gdml {
    detector: Arc<Detector>,
    volumes: Arc<[Volume]>,
    materials: Vec<(String, Material)>,
    surfaces: Vec<(String, Surface)>,
    sensitive: BTreeSet<usize>,
    wls_delay: WlsDelay,
}

impl Gdml {
    /// Reads a file, with the entities and the modules beside it. A material or a surface that is
    /// not supported is no error before [`scene`](Self::scene), so that it can be replaced.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let mut detector = read_detector(path.as_ref())?;
        let (volumes, warnings) = place_volumes(&detector)?;
        detector.warnings.extend(warnings);
        let (materials, surfaces, sensitive, wls_delay) = Default::default();
        Ok(Self {
            detector: detector.into(),
            volumes: volumes.into(),
            materials,
            surfaces,
            sensitive,
            wls_delay,
        })
    }

    /// The files that have been read.
    pub fn files(&self) -> &[PathBuf] {
        &self.detector.files
    }

    /// The volumes that are placed, which are the first bodies of its scene. The world is the first.
    pub fn volumes(&self) -> &[Volume] {
        &self.volumes
    }

    /// The indices of the volumes with this name.
    pub fn volumes_named(&self, name: &str) -> Result<Vec<usize>> {
        let is_it = |own: &Volume| own.name() == name || (own.written == name && !own.is_mirrored);
        let found = Vec::from_iter((0..self.volumes.len()).filter(|&n| is_it(&self.volumes[n])));
        match found.is_empty() {
            true => Err(unknown("placed volume", name, self.volumes.iter().map(Volume::name))),
            false => Ok(found),
        }
    }

    /// The names of its materials.
    pub fn material_names(&self) -> impl Iterator<Item = &str> {
        self.written_materials().map(without_address)
    }

    /// The names of its optical surfaces, and of the skins and borders that use them.
    pub fn surface_names(&self) -> impl Iterator<Item = &str> {
        self.written_surfaces().map(without_address)
    }

    fn written_materials(&self) -> impl Iterator<Item = &str> {
        self.detector.materials.iter().map(|own| own.properties.name.as_str())
    }

    fn written_surfaces(&self) -> impl Iterator<Item = &str> {
        let Detector { surfaces, skins, borders, .. } = &*self.detector;
        let attached = skins.iter().map(|own| &own.name).chain(borders.iter().map(|own| &own.name));
        surfaces.iter().map(|own| &own.properties.name).chain(attached).map(String::as_str)
    }

    /// Whether it has a material of this name.
    pub fn has_material(&self, name: &str) -> bool {
        self.written_materials().any(|own| is_called(own, name))
    }

    /// Whether it has an optical surface, a skin or a border of this name.
    pub fn has_surface(&self, name: &str) -> bool {
        self.written_surfaces().any(|own| is_called(own, name))
    }

    /// A material as its scene has it.
    pub fn material(&self, name: &str) -> Result<Material> {
        let found = the_one(name, self.written_materials(), |index| self.material_at(index))?;
        found.ok_or_else(|| unknown("material", name, self.material_names()))
    }

    /// An optical surface as its scene has it.
    pub fn surface(&self, name: &str) -> Result<Surface> {
        let written = self.written_surfaces().take(self.detector.surfaces.len());
        let found = the_one(name, written, |index| self.surface_at(index))?;
        found.ok_or_else(|| unknown("surface", name, self.surface_names()))
    }

    /// Replaces a material.
    pub fn with_material(mut self, name: &str, material: Material) -> Result<Self> {
        if !self.has_material(name) {
            return Err(unknown("material", name, self.material_names()));
        }
        self.materials.push((name.to_owned(), material));
        Ok(self)
    }

    /// Replaces an optical surface, or the surface of one skin or border.
    pub fn with_surface(mut self, name: &str, surface: Surface) -> Result<Self> {
        if !self.has_surface(name) {
            return Err(unknown("surface", name, self.surface_names()));
        }
        self.surfaces.push((name.to_owned(), surface));
        Ok(self)
    }

    /// Makes a volume [sensitive](Part::sensitive), with its mirror images.
    pub fn detect(mut self, volume: &str) -> Result<Self> {
        let is_it = |&n: &usize| is_called(&self.volumes[n].written, volume);
        let mut named = Vec::from_iter((0..self.volumes.len()).filter(is_it));
        if named.is_empty() {
            named = self.volumes_named(volume)?;
        }
        self.sensitive.extend(named);
        Ok(self)
    }

    /// Sets how its wavelength shifters delay their light.
    pub fn wls_delay(self, wls_delay: WlsDelay) -> Self {
        Self { wls_delay, ..self }
    }

    /// The placed materials that have no refractive index.
    pub fn opaque_materials(&self) -> BTreeSet<&str> {
        let placed = BTreeSet::from_iter(self.volumes.iter().map(|own| own.material)).into_iter();
        let opaque = placed.filter(|&own| self.material_at(own).is_ok_and(|own| own.0.is_opaque()));
        opaque.map(|own| without_address(&self.detector.materials[own].properties.name)).collect()
    }

    /// The placed materials that would let a gun's particles pass as a vacuum does, since the file
    /// does not say what they are made of.
    pub fn materials_without_matter(&self) -> BTreeSet<&str> {
        let placed = BTreeSet::from_iter(self.volumes.iter().map(|own| own.material));
        let lacking = placed.into_iter().map(|own| &self.detector.materials[own]).filter(|own| {
            replacement(&self.materials, &own.properties.name)
                .map_or(!own.has_known_matter, |own| !own.has_matter())
        });
        lacking.map(|own| without_address(&own.properties.name)).collect()
    }

    fn material_at(&self, index: usize) -> Result<(Material, Vec<String>)> {
        let own = &self.detector.materials[index];
        match replacement(&self.materials, &own.properties.name) {
            Some(material) => Ok((material.clone(), Vec::new())),
            None => own.material(self.wls_delay),
        }
    }

    fn surface_at(&self, index: usize) -> Result<(Surface, Vec<String>)> {
        let own = &self.detector.surfaces[index];
        match replacement(&self.surfaces, &own.properties.name) {
            Some(surface) => Ok((surface.clone(), Vec::new())),
            None => own.surface(),
        }
    }

    /// Its scene, which has a body for each of its [`volumes`](Self::volumes) and ends with its
    /// world. What a user should know of the file is among the scene's warnings.
    pub fn scene(&self) -> Result<SceneBuilder> {
        let mut optics = Optics {
            of: self,
            materials: BTreeMap::new(),
            surfaces: BTreeMap::new(),
            warnings: Vec::new(),
        };
        // Of two skins on one volume, or two borders between the same two, Geant4 keeps the first.
        let skins: HashMap<_, _> =
            self.detector.skins.iter().rev().map(|own| (own.to, own)).collect();
        let outside = Material::new(optics.material(self.volumes[0].material)?.name(), 1.0);
        let (mut scene, mut solids) =
            (Scene::builder(&outside).finite_world(), HashMap::<_, Vec<_>>::new());
        for (number, volume) in self.volumes.iter().enumerate() {
            let mut part = Part::exact(volume.shape()).inside(optics.material(volume.material)?);
            match skins.get(&volume.logical) {
                Some(skin) if volume.is_mirrored => optics.warn(format!(
                    "{}: `{}` is a mirror image, so as in Geant4 it lacks the skin `{}`",
                    skin.place,
                    volume.name(),
                    without_address(&skin.name)
                )),
                Some(skin) => part = part.skin(optics.surface(skin)?),
                None => {}
            }
            let part = if self.sensitive.contains(&number) { part.sensitive() } else { part };
            let placements = || volume.placements().iter();
            for (placement, own) in placements().enumerate() {
                solids.entry(own.physical).or_default().push(Some(Solid::new(number, placement)));
            }
            let body = Body::new(volume.name())
                .part(part)
                .placements(placements().map(|own| own.transform()));
            scene = scene.body(body.mothers(placements().map(|own| own.mother())));
        }
        for border in self.detector.borders.iter().rev() {
            match border.to.map(|own| solids.get(&Some(own))) {
                [Some(from), Some(to)] => scene = scene.border(Border::new(from.clone(), to.clone(), optics.surface(border)?)),
                _ => optics.warn(format!(
                    "{}: the border `{}` has no effect, since one of its physvols is an assembly or is not in the world",
                    border.place,
                    without_address(&border.name)
                )),
            }
        }
        Ok(self
            .detector
            .warnings
            .iter()
            .chain(&optics.warnings)
            .fold(scene, |scene, own| scene.warning(own)))
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    invalid!("there is no {what} `{name}`; {}", hint(name, known))
}

/// The thing with this name. Several may differ only in their addresses, and must then be alike.
fn the_one<'a, T: PartialEq>(
    name: &str,
    written: impl Iterator<Item = &'a str>,
    at: impl Fn(usize) -> Result<(T, Vec<String>)>,
) -> Result<Option<T>> {
    let mut named = written.enumerate().filter(|own| is_called(own.1, name));
    let Some((index, first)) = named.next() else { return Ok(None) };
    let found = at(index)?.0;
    for (index, other) in named.filter(|own| own.1 != first) {
        require!(
            at(index)?.0 == found,
            "`{name}` may mean `{first}` or `{other}`, which differ; give the name with its address"
        );
    }
    Ok(Some(found))
}

fn replacement<'a, T>(all: &'a [(String, T)], written: &str) -> Option<&'a T> {
    all.iter().rfind(|own| is_called(written, &own.0)).map(|own| &own.1)
}

/// The materials and the surfaces that a scene uses, each converted once.
struct Optics<'a> {
    of: &'a Gdml,
    materials: BTreeMap<usize, Material>,
    surfaces: BTreeMap<usize, Surface>,
    warnings: Vec<String>,
}

impl Optics<'_> {
    fn warn(&mut self, warning: String) {
        const MOST_WARNINGS: usize = 100;
        match self.warnings.len() {
            MOST_WARNINGS => {
                self.warnings.push("the GDML file has more warnings than these".to_owned())
            }
            ..MOST_WARNINGS if !self.warnings.contains(&warning) => self.warnings.push(warning),
            _ => {}
        }
    }

    fn material(&mut self, index: usize) -> Result<&Material> {
        if !self.materials.contains_key(&index) {
            let (material, warnings) = self.of.material_at(index)?;
            warnings.into_iter().for_each(|own| self.warn(own));
            self.materials.insert(index, material);
        }
        Ok(&self.materials[&index])
    }

    fn surface<T>(&mut self, of: &Attachment<T>) -> Result<&Surface> {
        if let Some(surface) = replacement(&self.of.surfaces, &of.name) {
            return Ok(surface);
        }
        if !self.surfaces.contains_key(&of.surface) {
            let (surface, warnings) = self.of.surface_at(of.surface)?;
            warnings.into_iter().for_each(|own| self.warn(own));
            self.surfaces.insert(of.surface, surface);
        }
        Ok(&self.surfaces[&of.surface])
    }
}
