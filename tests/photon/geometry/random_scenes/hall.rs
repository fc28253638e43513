//! A closed hall with random groups of bodies in it, their lamps, and the index at each point.

use schlieren::mesh::Labels;
use schlieren::photon::PhaseFunction;

use super::arrangements::{self, Arrangement, Member, block};
use super::figure::{Figure, affine, scaled};
use crate::common::Random;
use crate::*;

/// In the hall's own units, in which the groups stand 4 apart.
const HALF_WIDTH: f64 = 7.0;

/// The scenes before this seed all need the same kernel. Later ones need up to a dozen.
const FIRST_VARIED_SEED: u64 = 100;

/// The refractive index at a point, if it is in the region.
type Region = Box<dyn Fn(DVec3) -> Option<f64>>;

pub struct Hall {
    pub bodies: Vec<(String, Body)>,
    pub air: Material,
    /// With their descriptions.
    pub lamps: Vec<(String, Source)>,
    pub width: f64,
    /// Whether it is about the origin, where single precision resolves the smallest bodies.
    is_centered: bool,
    /// Those of each group, with the centre and the radius of a ball around them.
    regions: Vec<(DVec3, f64, Vec<Region>)>,
    random: Random,
    is_turbid: bool,
}

/// A group's unit of length, and the rigid map that places it.
struct Site {
    name: &'static str,
    size: f64,
    place: Transform,
}

impl Hall {
    pub fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let unit = random.decades(2e-6, 1e4 / (2.0 * HALF_WIDTH));
        let distance = [0.0, unit * random.decades(1.0, 1e4)][random.below(2)];
        let shift = Transform::translation(random.direction().map(|c| c * distance));
        let place = random.turn().then(&shift);
        let family = if seed < FIRST_VARIED_SEED { 0 } else { seed % 8 };
        let width = 2.0 * HALF_WIDTH * unit;
        let mut hall = Self {
            bodies: Vec::new(),
            air: Material::new("air", 1.0).absorption_length(3.0 * width),
            lamps: Vec::new(),
            width,
            is_centered: distance == 0.0,
            regions: Vec::new(),
            random,
            is_turbid: family != 5,
        };
        let (low, high) = ([-HALF_WIDTH; 3], [HALF_WIDTH; 3]);
        let exact = Figure::cuboid(low, high);
        // A scene of plain meshes, and one of a few exact shapes, have kernels of their own.
        let (walls, groups, least): (_, &[Arrangement], _) = match family {
            6 => (exact.faceted(3), &[arrangements::PLAIN_MESHES; 8], 0.1),
            3 => (exact, &[arrangements::FLUSH], 1.0),
            4 => (exact, &[arrangements::PHANTOM], 1.0),
            7 if seed % 16 == 7 => (exact, &[arrangements::TANGENT], 1.0),
            7 => (exact, &[arrangements::COAXIAL], 1.0),
            _ => (block(&mut hall.random, low, high), &arrangements::ALL, 1e-10),
        };
        let paint = Surface::new("paint").detect(0.4).absorb(0.2);
        let paint = paint.reflect_diffuse(0.2).reflect_specular(0.2);
        let walls = walls.shape.transformed(&scaled(unit).then(&place));
        hall.add_body("hall", Part::exact(&walls).surface(&paint));

        // One group is in the middle.
        let first_slot = 13 + 27 - 2 * hall.random.below(groups.len());
        let at_slot = |n: usize| {
            let slot = [1, 3, 9].map(|stride| (first_slot + 2 * n) / stride % 3);
            Transform::translation(slot.map(|k| 4.0 * unit * (k as f64 - 1.0))).then(&place)
        };
        for (n, &(name, arrange)) in groups.iter().enumerate() {
            // A scene is refused if a body spans too few roundings of its coordinates.
            let resolved = 1e-3 * hall.magnitude(at_slot(n).apply([0.0; 3]).into());
            let size = hall.random.decades(resolved.max(least * unit).max(1e-6), unit);
            let site = Site { name, size, place: hall.random.turn().then(&at_slot(n)) };
            let members = arrange(&mut hall.random);
            hall.add_group(&site, members);
        }
        if groups.len() == arrangements::ALL.len() {
            hall.add_plinth(&Site { name: "plinth", size: unit, place });
        }
        hall
    }

    /// The size of the coordinates that round near a point. A far scene is stored relative to a
    /// point near it, and a lens is cut from a sphere that is larger than its group.
    pub fn magnitude(&self, point: DVec3) -> f64 {
        let near = self.regions.iter().find(|own| own.0.distance(point) < own.1);
        let own = if self.is_centered { point.length() } else { 3.0 * self.width };
        own + near.map_or(0.0, |own| 4.0 * own.1)
    }

    pub fn index_at(&self, point: DVec3) -> f64 {
        let near = self.regions.iter().filter(|own| own.0.distance(point) < own.1);
        near.flat_map(|own| own.2.iter().rev()).find_map(|region| region(point)).unwrap_or(1.0)
    }

    fn add_body(&mut self, name: &str, part: Part) {
        self.bodies.push((name.to_owned(), Body::new(name).part(part)));
    }

    /// A block that is flush with three walls, where a leak is an escape. Its lamp is well within.
    fn add_plinth(&mut self, site: &Site) {
        let figure = block(&mut self.random, [-HALF_WIDTH; 3], [-6.0; 3]).mapped(&site.map());
        let center = site.map().apply([-6.5; 3]);
        let (material, index) = self.material(site.size);
        self.add_body(site.name, Part::exact(&figure.shape).inside(&material));
        self.lamps.push(("a point in the plinth".into(), Source::point(center, GREEN)));
        self.regions.push((center.into(), site.size, vec![filled(figure, index)]));
    }

    fn add_group(&mut self, site: &Site, members: Vec<Member>) {
        let (center, mut regions) = (site.place.apply([0.0; 3]), Vec::new());
        for (number, member) in members.into_iter().enumerate() {
            let name = format!("{} {number}", site.name);
            let body = self.add_member(site, Body::new(&name), member, &mut regions);
            self.bodies.push((name, body));
        }
        let glow = Source::volume(&Shape::sphere(center, site.size).unwrap(), GREEN);
        self.lamps
            .extend([(); 4].map(|()| (format!("a glow around `{}`", site.name), glow.clone())));
        self.regions.push((center.into(), 1.8 * site.size, regions));
    }

    fn add_member(
        &mut self,
        site: &Site,
        body: Body,
        member: Member,
        regions: &mut Vec<Region>,
    ) -> Body {
        let is_smooth = matches!(member, Member::Smooth(_));
        let (figure, shifts) = match member {
            Member::Solid(figure) | Member::Smooth(figure) => (figure, None),
            Member::Placed(figure, shifts) => (figure, Some(shifts)),
            Member::Voxels(labels, [low, high]) => {
                let counts = DVec3::from(<[usize; 3]>::from(labels.dim()).map(|n| n as f64));
                // Two labels share an index, so that light passes between them without a ray.
                let [first, second] = [(); 2].map(|()| self.random.between(1.1, 2.4));
                let materials =
                    [first, second, second].map(|n| (self.material_of(n, site.size), n));
                let cell = (high - low) / counts;
                let grid = Labels::new(labels.clone(), cell.into()).unwrap();
                let map = Transform::translation(low.into()).then(&site.map());
                let part = Part::voxels(&grid, &map, (1..).zip(materials.clone().map(|own| own.0)));
                let back = affine(&map).inverse();
                regions.push(Box::new(move |point| {
                    let at = (back.transform_point3(point) / cell).floor();
                    let label = labels.get(at.to_array().map(|k| k as isize as usize))?;
                    materials.get((*label as usize).checked_sub(1)?).map(|own| own.1)
                }));
                let some_cells = Figure::cuboid((low + cell).into(), (high - cell).into());
                self.add_lamps(site, &some_cells.mapped(&site.map()));
                return body.part(self.coated(part));
            }
        };
        let (material, index) = self.material(site.size);
        let (own, places) = match shifts {
            None if self.random.below(2) == 0 => (figure.mapped(&site.map()), None),
            shifts => {
                let place =
                    |by: DVec3| Transform::translation((by * site.size).into()).then(&site.place);
                let places: Vec<_> =
                    shifts.unwrap_or(vec![DVec3::ZERO]).into_iter().map(place).collect();
                (figure.mapped(&scaled(site.size)), Some(places))
            }
        };
        for place in places.as_deref().unwrap_or(&[Transform::IDENTITY]) {
            let placed = own.mapped(place);
            self.add_lamps(site, &placed);
            regions.push(filled(placed, index));
        }
        let part = self.coated(Part::exact(&own.shape).inside(&material));
        let body = body.part(if is_smooth { part.smooth(1.0) } else { part });
        places.into_iter().fold(body, Body::placements)
    }

    fn material(&mut self, size: f64) -> (Material, f64) {
        let index = self.random.between(1.1, 2.4);
        (self.material_of(index, size), index)
    }

    /// Every material absorbs, since a convex body can trap light for ever.
    fn material_of(&mut self, index: f64, size: f64) -> Material {
        let length = size * self.random.decades(0.1, 2.0);
        let clear = Material::new("glass", index).absorption_length(2.0 * length);
        let phase = PhaseFunction::HenyeyGreenstein(self.random.between(-0.5, 0.95));
        // The first is turbid, so that the kernel has that switch in all such scenes.
        let scatters = self.is_turbid && (self.bodies.len() == 1 || self.random.below(2) == 0);
        if scatters { clear.scattering(0.3 * length, phase) } else { clear }
    }

    fn coated(&mut self, part: Part) -> Part {
        let film = Surface::new("film").absorb(0.1).reflect_diffuse(0.2).reflect_specular(0.2);
        if self.random.below(4) == 0 { part.surface(&film) } else { part }
    }

    /// Lamps on a corner and on the faces, and beams at an edge and along one.
    fn add_lamps(&mut self, site: &Site, figure: &Figure) {
        let [from, to] = figure.edges[self.random.below(figure.edges.len())];
        let (way, reach) = (DVec3::from(self.random.direction()), 1.5 * site.size);
        let target = from.lerp(to, [0.0, self.random.uniform()][self.random.below(2)]);
        let spread = self.random.decades(1e-7, 1e-3);
        let lamps = [
            ("a point on", Source::point(from.into(), GREEN)),
            ("a beam at", Source::cone((target - reach * way).into(), way.into(), spread, GREEN)),
            ("a beam along", Source::beam(from.lerp(to, -0.1).into(), (to - from).into(), GREEN)),
        ];
        // The operand of a boolean may reach out of the hall.
        let is_near = from.distance(site.place.apply([0.0; 3]).into()) < 1.8 * site.size;
        let is_near = is_near && from.distance(to) < 3.5 * site.size;
        let lamps = lamps.into_iter().filter(|_| is_near);
        let on_faces =
            (!figure.is_boolean).then(|| ("the faces of", Source::surface(&figure.shape, GREEN)));
        let name = format!("body {} in `{}`", self.bodies.len(), site.name);
        self.lamps
            .extend(lamps.chain(on_faces).map(|(kind, lamp)| (format!("{kind} {name}"), lamp)));
    }
}

impl Site {
    fn map(&self) -> Transform {
        scaled(self.size).then(&self.place)
    }
}

fn filled(figure: Figure, index: f64) -> Region {
    Box::new(move |point| (figure.holds)(point).then_some(index))
}
