//! The keys of `[light.source.*]`.

use super::distribution::Distribution;
use super::lamps::Profile;
use crate::case::definition::{Count, File, List, Quantity, Vector, either, table, words};
use crate::case::shape::Shape;

table! {
    /// A source of photons.
    Source as "source" {
        /// The kind of source, which decides the other keys that it takes.
        required kind as "type": SourceKind,
        /// Where it is.
        optional position: Vector,
        /// The direction of a lamp or a gun.
        optional direction: Vector,
        /// A lamp's spectrum, or for charged particles the range of their Cherenkov light.
        optional wavelength: Distribution,
        /// The photons in each event.
        optional photons: PhotonCount,
        /// The radiant power, which scales the grid, the irradiance, the far field and what a flow receives.
        optional power: Quantity,
        /// When it emits.
        optional time: Distribution,
        /// The radius of a beam or a flat emitter, or of a cone at its start.
        optional radius: Quantity,
        /// The two sides of a rectangle, in place of a radius.
        optional width: Vector,
        /// The relative brightness over that rectangle, as an .npy file or an array with two axes.
        optional pattern: File,
        /// The direction of the rectangle's first side, and of a profile's azimuth 0.
        optional across: Vector,
        /// The intensity by direction of a point or a flat emitter.
        optional profile: Profile,
        /// The least 1/e² radius of a Gaussian beam.
        optional waist: Quantity,
        /// How far ahead of `position` that waist lies.
        optional focus: Quantity = 0.0,
        /// That beam's half angle far from its waist. The default is the limit of diffraction.
        optional divergence: Quantity,
        /// The diameter of a fibre's core.
        optional core: Quantity,
        /// That fibre's numerical aperture.
        optional numerical_aperture: Quantity,
        /// The polarisation of a beam, which by default is unpolarised.
        optional polarization: Vector,
        /// The half angle of a cone.
        optional half_angle: Quantity,
        /// The shape whose volume or surface emits.
        optional shape: Shape,
        /// The name of a body, in place of a shape.
        optional body: String,
        /// Photons or steps, as a CSV, Parquet or .npz file. Steps may be in several, as a list or
        /// a pattern such as "steps_t*.csv".
        optional file: SourceFiles,
        /// The columns of that file to ignore.
        optional ignore: [String],
        /// The titles of a list's columns in order, in place of its header.
        optional columns: [String],
        /// The particle of a gun.
        optional particle: Particle,
        /// That particle's kinetic energy.
        optional energy: Quantity,
    }
}

words! {
    /// The `type` of a [`Source`].
    SourceKind {
        /// An isotropic point source.
        Point = "point",
        /// A collimated beam, or with a `waist` a Gaussian one.
        Beam = "beam",
        /// A cone of directions.
        Cone = "cone",
        /// A disc or a rectangle that shines from one side.
        Flat = "flat",
        /// The end of a multimode fibre.
        Fibre = "fibre",
        /// A shape that emits throughout its volume.
        Volume = "volume",
        /// A shape that emits from its surface.
        Surface = "surface",
        /// A list of photons.
        List = "list",
        /// Steps of charged particles, which give Cherenkov and scintillation light.
        Steps = "steps",
        /// A particle gun.
        Gun = "gun",
    }
}

words! {
    /// The particle of a gun.
    Particle {
        /// An electron.
        Electron = "e-",
        /// A negative muon.
        Muon = "mu-",
        /// A positive muon.
        Antimuon = "mu+",
    }
}

table! {
    /// A Poisson-distributed number of photons.
    Poisson as "poisson" {
        /// The mean number.
        required poisson: Quantity,
    }
}

either! {
    /// A fixed number of photons, or a [`Poisson`] table.
    PhotonCount, PhotonCountForm { Fixed(Count), Poisson(Poisson) }
}

either! {
    /// A [`File`], or a [`List`] of the names of several.
    SourceFiles, SourceFilesForm { One(File), Several(List<String>) }
}
