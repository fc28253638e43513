//! Reads the sections of a GDML file in order, and those of its modules.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::detector::{Attachment, Attempt, Copies, Daughter, Detector, LogicalVolume};
use super::slices::Slices;
use crate::error::{Error, Result};
use crate::gdml::document::{Files, Node, Pose, Scope, read_definitions};
use crate::gdml::names::{Named, without_address};
use crate::gdml::optics::{Composition, MaterialDefinition, SurfaceDefinition};
use crate::gdml::solids::{Solid, read_parameterised, read_solid};
use crate::io::limits::{GDML_ENTITY_NESTING, GDML_NESTING, GDML_PLACEMENTS, GDML_SHAPES};

pub(in crate::gdml) fn read_detector(path: &Path) -> Result<Detector> {
    let mut reader = Reader {
        detector: Detector::default(),
        files: Files::default(),
        compositions: Named::new("element"),
        materials: Named::new("material"),
        solids: Named::new("solid"),
        surfaces: Named::new("optical surface"),
        volumes: Named::new("volume"),
        physical: Named::new("physvol"),
        modules: HashMap::new(),
        shapes: 0,
    };
    let file = File { number: 0, path, depth: 0 };
    let world = reader.file(&file, &Scope::default())?;
    let mut detector = reader.detector;
    (detector.world, detector.files) = (world, reader.files.paths);
    Ok(detector)
}

/// The file that is being read, which may be a module of another.
struct File<'a> {
    number: usize,
    path: &'a Path,
    depth: usize,
}

struct Reader {
    detector: Detector,
    files: Files,
    compositions: Named<Composition>,
    materials: Named<usize>,
    solids: Named<Attempt>,
    surfaces: Named<usize>,
    volumes: Named<usize>,
    physical: Named<usize>,
    /// The number and the world of each module that has been read.
    modules: HashMap<PathBuf, [usize; 2]>,
    /// The sizes of all solids so far.
    shapes: usize,
}

impl Reader {
    /// Returns the logical and the physical volume of its world.
    fn file(&mut self, file: &File<'_>, scope: &Scope) -> Result<[usize; 2]> {
        let (element, mut worlds) = (self.files.read(file.path)?, Vec::new());
        let root = scope.root(&element);
        root.each(&mut |section| match section.tag() {
            "define" => read_definitions(section),
            "materials" => section.each(&mut |node| self.material(file, node)),
            "solids" => section.each(&mut |node| self.solid(file, node)),
            "structure" => section.each(&mut |node| self.structure(file, node)),
            "setup" => {
                let world = section
                    .all("world", |own| self.volumes.referred(file.number, own, "ref").copied())?;
                worlds.extend(
                    world.into_iter().map(|own| (section.text("name") == Some("Default"), own)),
                );
                Ok(())
            }
            "userinfo" | "extension" => Ok(()),
            _ => Err(section.error("this is no section of GDML")),
        })?;
        let world = worlds.iter().find(|own| own.0).or(worlds.first());
        let &(_, world) = world.ok_or_else(|| root.error("no <setup> names the <world>"))?;
        root.require(
            self.detector.volumes[world].filling.is_some(),
            "the world cannot be an assembly",
        )?;
        self.detector.warnings.extend(scope.warnings());
        Ok([world, self.physical_of(file, world, "PV")])
    }

    fn warn_of_twin(&mut self, node: &Node<'_>, is_new: bool) {
        const MOST_WARNINGS: usize = 20;
        if !is_new && self.detector.warnings.len() < MOST_WARNINGS {
            self.detector.warnings.push(
                node.error("the name is taken, and as in Geant4 it means the first").to_string(),
            );
        }
    }

    fn material(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<()> {
        let known = |name: &str| self.compositions.get(file.number, name).copied();
        let composition = match node.tag() {
            "define" => return read_definitions(node),
            "isotope" | "element" => Composition::read(node, &known, &mut |child| {
                child.ignore();
                Ok(())
            })?,
            "material" => {
                let (material, composition) = MaterialDefinition::read(node, &known)?;
                let is_new = self.materials.insert(
                    file.number,
                    node.name("name")?,
                    self.detector.materials.len(),
                );
                self.detector.materials.push(material);
                self.warn_of_twin(node, is_new);
                composition
            }
            _ => return Err(node.error("this is no isotope, element or material")),
        };
        if let Some(composition) = composition {
            self.compositions.insert(file.number, node.name("name")?, composition);
        }
        Ok(())
    }

    fn solid(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<()> {
        let is_new = match node.tag() {
            "define" => return read_definitions(node),
            "opticalsurface" => {
                self.detector.surfaces.push(SurfaceDefinition::read(node)?);
                self.surfaces.insert(
                    file.number,
                    node.name("name")?,
                    self.detector.surfaces.len() - 1,
                )
            }
            _ => {
                let lookup = |own: &Node<'_>, attribute: &str| {
                    let solid = self.solids.referred(file.number, own, attribute)?.clone();
                    solid.map_err(|cause| Error::Input(cause.to_string()))
                };
                let solid = attempt(node, read_solid(node, &lookup));
                self.count_shapes(node, &solid)?;
                self.solids.insert(file.number, node.name("name")?, solid)
            }
        };
        self.warn_of_twin(node, is_new);
        Ok(())
    }

    fn count_shapes(&mut self, node: &Node<'_>, solid: &Attempt) -> Result<()> {
        self.shapes += solid.as_ref().map_or(1, |own| own.size());
        node.require(
            self.shapes <= GDML_SHAPES,
            format_args!("a file's solids may have at most {GDML_SHAPES} shapes and triangles in all, of which each boolean counts its own"),
        )
    }

    fn structure(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<()> {
        match node.tag() {
            "volume" | "assembly" => {
                let volume = self.volume(file, node)?;
                let is_new = self.volumes.insert(
                    file.number,
                    volume.name.clone(),
                    self.detector.volumes.len(),
                );
                self.detector.volumes.push(volume);
                self.warn_of_twin(node, is_new);
            }
            "skinsurface" => {
                let skin = self.attachment(file, node, "volumeref", &self.volumes)?;
                let Attachment { name, place, surface, to: [to] } = skin;
                self.detector.skins.push(Attachment { name, place, surface, to });
            }
            "bordersurface" => {
                let border = self.attachment(file, node, "physvolref", &self.physical)?;
                self.detector.borders.push(border);
            }
            _ => {
                return Err(node.error("this is no volume, assembly, skinsurface or bordersurface"));
            }
        }
        Ok(())
    }

    fn attachment<const N: usize>(
        &self,
        file: &File<'_>,
        node: &Node<'_>,
        tag: &str,
        volumes: &Named<usize>,
    ) -> Result<Attachment<[usize; N]>> {
        let to = node.all(tag, |own| volumes.referred(file.number, own, "ref").copied())?;
        Ok(Attachment {
            name: node.text("name").map_or(Ok(String::new()), |_| node.name("name"))?,
            place: node.place().clone(),
            surface: *self.surfaces.referred(file.number, node, "surfaceproperty")?,
            to: to.try_into().map_err(|_| node.error(format_args!("it needs {N} <{tag}>")))?,
        })
    }

    fn volume(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<LogicalVolume> {
        let (mut material, mut solid, mut daughters, mut sensitive_detector) =
            (None, None, Vec::new(), None);
        node.each(&mut |child| {
            match child.tag() {
                "materialref" => material = Some(self.material_of(file, child)?),
                "solidref" => {
                    solid = Some(self.solids.referred(file.number, child, "ref")?.clone())
                }
                "physvol" => daughters.push(self.placement(file, child)?),
                "replicavol" | "divisionvol" | "paramvol" if node.tag() == "volume" => {
                    daughters.push(self.row(file, child)?)
                }
                "auxiliary" => {
                    let is_sensitive = child.text("auxtype") == Some("SensDet");
                    sensitive_detector =
                        child.text("auxvalue").filter(|_| is_sensitive).or(sensitive_detector);
                    child.skip();
                }
                _ => child.ignore(),
            }
            Ok(())
        })?;
        let filling = material.zip(solid).filter(|_| node.tag() == "volume");
        node.require(
            filling.is_some() || node.tag() == "assembly",
            "it needs a <materialref> and a <solidref>",
        )?;
        let inner = || daughters.iter().map(|own| &self.detector.volumes[own.logical]);
        let depth = 1 + inner().map(|own| own.depth).max().unwrap_or(0);
        node.require(
            depth <= GDML_NESTING,
            format_args!("volumes and assemblies may be nested at most {GDML_NESTING} deep"),
        )?;
        let count = inner().fold(1, |sum: usize, own| sum.saturating_add(own.count));
        node.require(
            count <= 2 * GDML_PLACEMENTS,
            format_args!("it holds more than {GDML_PLACEMENTS} volumes, which is the limit"),
        )?;
        let (name, place) = (node.name("name")?, node.place().clone());
        let sensitive_detector = sensitive_detector.map(str::to_owned);
        Ok(LogicalVolume { name, place, filling, daughters, sensitive_detector, depth, count })
    }

    fn material_of(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<usize> {
        let name = node.name("ref")?;
        if name.starts_with("G4_") && self.materials.get(file.number, &name).is_none() {
            self.materials.insert(file.number, name.clone(), self.detector.materials.len());
            self.detector.materials.push(MaterialDefinition::built_in(name, node));
        }
        self.materials.referred(file.number, node, "ref").copied()
    }

    fn add_physical(&mut self, file: &File<'_>, name: String) -> usize {
        self.detector.physical.push(without_address(&name).to_owned());
        self.physical.insert(file.number, name, self.detector.physical.len() - 1);
        self.detector.physical.len() - 1
    }

    /// A physical volume that has no name is called after its logical one.
    fn physical_of(&mut self, file: &File<'_>, logical: usize, suffix: &str) -> usize {
        let name = self.detector.volumes[logical].name.clone();
        let physical = self.add_physical(file, format!("{name}_{suffix}"));
        self.detector.physical[physical] = format!("{}_{suffix}", without_address(&name));
        physical
    }

    fn placement(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<Daughter> {
        let (mut logical, mut pose) = (None, Pose::default());
        node.each(&mut |child| {
            match child.tag() {
                "volumeref" => logical = Some(*self.volumes.referred(file.number, child, "ref")?),
                "file" => logical = Some(self.module(file, child)?),
                tag => pose.read(child, tag)?,
            }
            Ok(())
        })?;
        let logical = logical.ok_or_else(|| node.error("it needs a <volumeref> or a <file>"))?;
        node.require(
            pose.scale.abs().abs_diff_eq(DVec3::ONE, 1e-6),
            "its scale may only be 1 or -1 along each axis",
        )?;
        pose.scale = pose.scale.signum();
        let physical = match node.text("name") {
            Some(_) => self.add_physical(file, node.name("name")?),
            None => self.physical_of(file, logical, "PV"),
        };
        Ok(Daughter {
            logical,
            physical,
            copies: Copies::One(pose.of_volume(), node.integer("copynumber")?),
        })
    }

    /// The volume that a `<file>` takes from a module.
    fn module(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<usize> {
        // Geant4 starts from its working directory, which is mostly the folder of the first file.
        let beside = |path: &Path| {
            node.wrap(Files::beside(path.parent().unwrap_or(Path::new("")), node.required("name")?))
        };
        let path = Some(beside(&self.files.paths[0])?).filter(|own| own.is_file());
        let path = path.map_or_else(|| beside(file.path), Ok)?;
        if !self.modules.contains_key(&path) {
            node.require(
                file.depth < GDML_ENTITY_NESTING,
                format_args!("modules may be nested at most {GDML_ENTITY_NESTING} deep"),
            )?;
            node.require(path.is_file(), format_args!("there is no file {}", path.display()))?;
            let module =
                File { number: self.files.paths.len(), path: &path, depth: file.depth + 1 };
            let [world, _] = self.file(&module, &node.scope().of_module())?;
            self.modules.insert(path.clone(), [module.number, world]);
        }
        let [number, world] = self.modules[&path];
        node.text("volname")
            .map_or(Ok(world), |_| self.volumes.referred(number, node, "volname").copied())
    }

    /// A replica, a division or a parameterised row.
    fn row(&mut self, file: &File<'_>, node: &Node<'_>) -> Result<Daughter> {
        let (mut logical, mut slices, mut rows) = (None, None, Vec::new());
        let mut sizes = HashMap::new();
        node.each(&mut |child| {
            match (node.tag(), child.tag()) {
                (_, "volumeref") => {
                    logical = Some(*self.volumes.referred(file.number, child, "ref")?)
                }
                ("replicavol", "replicate_along_axis") => {
                    slices = Some(Slices::of_replica(node, child)?)
                }
                ("paramvol", "parameterised_position_size") => {
                    child.each(&mut |copy| {
                        if copy.tag() != "parameters" {
                            copy.ignore();
                            return Ok(());
                        }
                        // Copies of one size share their solid, and so are stored once.
                        let (place, solid) = parameters(copy)?;
                        let known = match sizes.entry(format!("{solid:?}")) {
                            Entry::Occupied(known) => known.into_mut(),
                            Entry::Vacant(new) => {
                                self.count_shapes(copy, &solid).map(|()| new.insert(solid))?
                            }
                        };
                        rows.push((place, known.clone()));
                        Ok(())
                    })?
                }
                _ => child.ignore(),
            }
            Ok(())
        })?;
        let logical = logical.filter(|&own| self.detector.volumes[own].filling.is_some());
        let logical =
            logical.ok_or_else(|| node.error("it needs a <volumeref> that names a volume"))?;
        let (copies, suffix) = match node.tag() {
            "divisionvol" => (Copies::Slices(Slices::of_division(node)?), "div"),
            "replicavol" => (
                Copies::Slices(
                    slices.ok_or_else(|| node.error("<replicate_along_axis> is missing"))?,
                ),
                "PV",
            ),
            _ => {
                // Geant4 counts the <parameters>.
                node.text("ncopies");
                (Copies::Parameterised(rows), "param")
            }
        };
        Ok(Daughter { logical, physical: self.physical_of(file, logical, suffix), copies })
    }
}

/// One copy of a parameterised row.
fn parameters(node: &Node<'_>) -> Result<(DAffine3, Attempt)> {
    let (mut pose, mut solid) = (Pose::default(), None);
    node.text("number");
    node.each(&mut |child| {
        match child.tag().strip_suffix("_dimensions") {
            Some(tag) => solid = Some(attempt(child, read_parameterised(child, tag))),
            None => pose.read(child, child.tag())?,
        }
        Ok(())
    })?;
    node.require(pose.scale == DVec3::ONE, "it has no <scale>")?;
    Ok((
        pose.of_volume(),
        solid.ok_or_else(|| node.error("it needs dimensions, such as <box_dimensions>"))?,
    ))
}

/// The attributes of a solid that has failed were not all read, and are not misspelt for that.
fn attempt(node: &Node<'_>, solid: Result<Solid>) -> Attempt {
    solid.map(Arc::new).inspect_err(|_| node.skip()).map_err(|cause| cause.to_string().into())
}
