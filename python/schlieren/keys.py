"""The keys of a case as type hints, for editors and type checkers.

`scripts/write_keys.py` writes this file from the definition of the case format.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Required, TypedDict


class DataFrame(Protocol):
    """A `Table`, or a table of pandas, Polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
Quantity: TypeAlias = Number | str
Numbers: TypeAlias = ArrayLike
File: TypeAlias = "str | os.PathLike[str] | ArrayLike | Mapping[str, ArrayLike] | DataFrame"

Angled = TypedDict(
    "Angled",
    {
        # The angle from the normal.
        "angle": "Required[Quantity]",
        # The probability of detection, such as a PMT's quantum efficiency.
        "detect": "Spectrum",
        # The probability of absorption, or "rest" for all that the other probabilities leave.
        "absorb": "Spectrum",
        # The probability of diffuse (Lambertian) reflection.
        "reflect_diffuse": "Spectrum",
        # The probability of specular reflection.
        "reflect_specular": "Spectrum",
        # A file with these four by wavelength.
        "table": "Table",
    },
    total=False,
)

Average = TypedDict(
    "Average",
    {
        # When the averaging starts.
        "after": "Required[Quantity]",
        # The time between samples.
        "every": "Quantity",
    },
    total=False,
)

BackwardLobe = TypedDict(
    "BackwardLobe",
    {
        # Its mean cosine, measured from the backward direction.
        "g": "Required[Quantity]",
        # Its share of the scatterings.
        "share": "Required[Quantity]",
    },
    total=False,
)

Bins = TypedDict(
    "Bins",
    {
        # The start of the first bin.
        "from": "Required[Quantity]",
        # The end of the last bin.
        "to": "Required[Quantity]",
        # The number of bins.
        "bins": "Required[Number]",
    },
    total=False,
)

Body = TypedDict(
    "Body",
    {
        # Its geometry.
        "shape": "Shape",
        # Several shapes that move together, in place of `shape`.
        "part": "Mapping[str, Part]",
        # A factor, or one for each axis.
        "scale": "Quantity | Sequence[Quantity] | NDArray[Any]",
        # A rotation, a list of them, or in 2D an angle.
        "rotation": "Rotation",
        # Where the shape's own origin goes.
        "position": "Sequence[Quantity] | NDArray[Any]",
        # Where the middle of its bounding box goes.
        "center": "Sequence[Quantity] | NDArray[Any]",
        # Copies of the body, as a list or from a file.
        "placements": "Table | Sequence[Placement] | NDArray[Any]",
        # The name of the material inside it, or for voxels a table of them by label.
        "inside": "str | Mapping[str, str] | Mapping[int, str]",
        # The name of the material around it.
        "outside": "str",
        # The name of its optical surface.
        "surface": "str",
        # The name of a surface that acts as Geant4's skin, on all light that enters or leaves its
        # volume.
        "skin": "str",
        # Whether it detects every photon that enters it.
        "sensitive": "bool",
        # The number of facets around its curved surfaces for light, which without them are exact.
        "segments": "Number",
        # Whether light sees its triangles as a curved surface, by interpolated normals.
        "smooth": "bool | Smooth",
        # The side of its surface on which the fluid is.
        "fluid": "Literal['outside', 'inside', 'both']",
        # The velocity of its no-slip surface, as formulas of position and time.
        "velocity": "Sequence[Varying] | NDArray[Any]",
        # The rotation of its surface.
        "spin": "Quantity | Spin",
        # Its own motion through the flow's grid, by formulas of time.
        "motion": "Motion",
        # The time over which its motion is ramped up.
        "ramp": "Quantity",
        # The equivalent sand roughness of its wall, for the flow's wall model.
        "roughness": "Quantity",
        # Whether a part that crosses a periodic face of the flow continues at the opposite face.
        "periodic": "bool",
        # A value (Dirichlet) or a flux (Neumann) for each scalar.
        "scalars": "Mapping[str, Condition]",
        # Its material for the temperature that it conducts, by that scalar's name.
        "conducts": "Mapping[str, Conductor]",
    },
    total=False,
)

Border = TypedDict(
    "Border",
    {
        # The name of the body that they leave, which by default is the medium around all bodies.
        "from": "str",
        # The name of the body that they enter, with the same default.
        "to": "str",
        # The name of the surface.
        "surface": "Required[str]",
    },
    total=False,
)

Buoyancy = TypedDict(
    "Buoyancy",
    {
        # The expansion coefficient, per unit of the scalar.
        "expansion": "Required[Quantity]",
        # The value at which the fluid neither rises nor sinks.
        "reference": "Required[Quantity]",
        # The acceleration of gravity.
        "gravity": "Required[Sequence[Quantity] | NDArray[Any]]",
    },
    total=False,
)

Camera = TypedDict(
    "Camera",
    {
        # The point in the middle of the picture.
        "look_at": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The direction in which the light travels.
        "direction": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The width and the height of the field of view.
        "width": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The direction that is up.
        "up": "Sequence[Quantity] | NDArray[Any]",
        # The pixels across and down.
        "size": "Sequence[Number] | NDArray[Any]",
        # The rays along each side of a pixel. The default is 2.
        "samples": "Number",
        # The wavelength of its light. The default is 5.5e-07.
        "wavelength": "Quantity",
        # A lens, which stands two focal lengths beyond the plane in focus.
        "lens": "Lens",
        # A knife edge, which makes it a schlieren picture.
        "knife": "Knife",
        # How far beyond `look_at` it focuses. The default is 0.0.
        "defocus": "Quantity",
    },
    total=False,
)

Case = TypedDict(
    "Case",
    {
        # The version of the case format, which is 1.
        "format": "Number",
        # The heading of the pictures and of the report.
        "title": "str",
        # How the simulation uses its devices.
        "device": "Device",
        # Geometry, for flow and light alike.
        "body": "Mapping[str, Body]",
        # A detector from Geant4, for light.
        "gdml": "Gdml",
        # A flow on a Cartesian grid.
        "flow": "Flow",
        # Photons and their detection.
        "light": "Light",
        # The media that light travels through.
        "material": "Mapping[str, Material]",
        # The optical surfaces of bodies.
        "surface": "Mapping[str, Surface]",
        # Surfaces that act one way, between two bodies.
        "border": "Mapping[str, Border]",
        # Arrays for the formulas of materials.
        "field": "Mapping[str, Field]",
        # The picture that `schlieren render` draws.
        "render": "Render",
    },
    total=False,
)

Component = TypedDict(
    "Component",
    {
        # Its relative weight.
        "share": "Required[Quantity]",
        # Its emission spectrum.
        "wavelength": "Required[Distribution]",
        # The delay before its emission.
        "delay": "Distribution",
    },
    total=False,
)

Condition: TypeAlias = "Varying | Flux"

Conductor = TypedDict(
    "Conductor",
    {
        # Its thermal conductivity.
        "conductivity": "Required[Quantity]",
        # Its density times its specific heat.
        "capacity": "Required[Quantity]",
        # Its temperature at the start, or a formula of position. By default it is the scalar's.
        "initial": "Quantity",
        # The heat that is released evenly in it, which in 2D is per metre of depth.
        "power": "Varying",
        # Whether the light that it absorbs heats it, as by default it does.
        "absorbs_light": "bool",
    },
    total=False,
)

Cut = TypedDict(
    "Cut",
    {
        # A point on the plane.
        "point": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The normal, which points toward what is left out.
        "normal": "Required[Sequence[Quantity] | NDArray[Any]]",
    },
    total=False,
)

Daq = TypedDict(
    "Daq",
    {
        # The collection efficiency: the share of detected photons that make a pulse. The default is
        # 1.0.
        "efficiency": "Quantity",
        # The transit-time spread, which is added to each time. A number is a Gaussian's sigma.
        "time_spread": "Distribution",
        # The charge of one pulse, in photoelectrons.
        "charge": "Distribution",
        # The times at which the read-out window opens and closes.
        "window": "Sequence[Quantity] | NDArray[Any]",
        # The dark count rate of each channel. The default is 0.0.
        "dark_rate": "Quantity",
        # The charge from which a channel counts as hit. The default is 0.0.
        "threshold": "Quantity",
        # How often each event is digitised. The default is 1.
        "takes": "Number",
    },
    total=False,
)

Density = TypedDict(
    "Density",
    {
        # The start of a uniform distribution.
        "from": "Quantity",
        # The end of a uniform distribution.
        "to": "Quantity",
        # The mean of a Gaussian. The default is 0.0.
        "mean": "Quantity",
        # The standard deviation of a Gaussian.
        "sigma": "Quantity",
        # The time constant of an exponential decay, or several with their shares.
        "decay": "Quantity | Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any]",
        # The rise time of that decay. The default is 0.0.
        "rise": "Quantity",
        # When the decay starts. The default is 0.0.
        "after": "Quantity",
        # A table with the columns `value` and `density`. A spectrum may have `energy` and `power`.
        "file": "File",
        # The titles of its columns in order, in place of its header.
        "columns": "Sequence[str] | NDArray[Any]",
    },
    total=False,
)

Device = TypedDict(
    "Device",
    {
        # A budget for the buffers on each device, such as "4 GB".
        "memory": "Quantity",
        # Each device's share of the flow's work, for load balancing.
        "shares": "Sequence[Quantity] | NDArray[Any]",
        # The axes across which a flow may be cut into blocks, such as ["z"]. The default is any.
        "axes": "Sequence[str] | NDArray[Any]",
    },
    total=False,
)

Disc = TypedDict(
    "Disc",
    {
        # Its centre, on the wall.
        "center": "Required[Sequence[Quantity] | NDArray[Any]]",
        # Its normal, which points into the fluid.
        "normal": "Required[Sequence[Quantity] | NDArray[Any]]",
        # Its radius.
        "radius": "Required[Quantity]",
    },
    total=False,
)

Distribution: TypeAlias = "Quantity | Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any] | Density"

Domain = TypedDict(
    "Domain",
    {
        # The lowest corner.
        "from": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The highest corner.
        "to": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The name of the material that fills it.
        "material": "Required[str]",
    },
    total=False,
)

Face = TypedDict(
    "Face",
    {
        # The boundary condition, which decides the other keys that it takes.
        "type": "Required[Literal['wall', 'slip', 'symmetry', 'velocity', 'pressure', 'outflow', 'periodic']]",
        # The velocity of an inlet or of a sliding no-slip wall, as formulas of position and time.
        "velocity": "Sequence[Varying] | NDArray[Any]",
        # The pressure of a `pressure` face or of a non-reflecting `outflow`.
        "pressure": "Varying",
        # The time over which its velocity or pressure is ramped up.
        "ramp": "Quantity",
        # The equivalent sand roughness of a `wall`, for the wall model.
        "roughness": "Quantity",
        # Synthetic turbulence that enters through a `velocity` face.
        "turbulence": "InletTurbulence",
        # A sponge layer before an outlet, which absorbs eddies and sound.
        "sponge": "Quantity | Sponge",
        # Whether an outlet's pressure falls where fluid enters, which keeps vortices from drawing
        # in a jet. A wall-modelled flow with an inlet has this by default.
        "stabilize_backflow": "bool",
        # A value (Dirichlet) or a flux (Neumann) for each scalar.
        "scalars": "Mapping[str, Condition]",
    },
    total=False,
)

Faces = TypedDict(
    "Faces",
    {
        # The face at the lowest x.
        "x_min": "Face",
        # The face at the highest x.
        "x_max": "Face",
        # The face at the lowest y.
        "y_min": "Face",
        # The face at the highest y.
        "y_max": "Face",
        # The face at the lowest z, in a 3D flow.
        "z_min": "Face",
        # The face at the highest z, in a 3D flow.
        "z_max": "Face",
    },
    total=False,
)

FarField = TypedDict(
    "FarField",
    {
        # The direction from which the polar angle counts. The default is z.
        "axis": "Sequence[Quantity] | NDArray[Any]",
        # The greatest polar angle. The default is 180°.
        "half_angle": "Quantity",
        # The cells along the polar angle and the azimuth. The default is 90 and 72.
        "cells": "Sequence[Number] | NDArray[Any]",
    },
    total=False,
)

Field = TypedDict(
    "Field",
    {
        # An .npy or .npz file, indexed by x, y and z.
        "file": "Required[File]",
        # The array's name in an .npz file, which by default is the field's name.
        "array": "str",
        # The lowest corner of its cells.
        "from": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The highest corner of its cells.
        "to": "Required[Sequence[Quantity] | NDArray[Any]]",
    },
    total=False,
)

FilterAngle = TypedDict(
    "FilterAngle",
    {
        # The angle from the normal.
        "angle": "Required[Quantity]",
        # The probability that a photon passes.
        "transmittance": "Required[Spectrum]",
    },
    total=False,
)

FilterFile = TypedDict(
    "FilterFile",
    {
        # A table with the columns `wavelength`, `angle` and `transmittance`.
        "file": "Required[File]",
        # The titles of its columns in order, in place of its header.
        "columns": "Sequence[str] | NDArray[Any]",
    },
    total=False,
)

Flow = TypedDict(
    "Flow",
    {
        # The domain's two or three lengths, each a whole number of cells.
        "size": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The side of a cell, which on a refined grid is the coarsest.
        "cell": "Required[Quantity]",
        # The domain's lowest corner.
        "origin": "Sequence[Quantity] | NDArray[Any]",
        # The thickness that a 2D flow has for light.
        "depth": "Quantity",
        # The kinematic viscosity, which may be a formula of `shear_rate` and the scalars, or a
        # model.
        "viscosity": "Required[Quantity | Viscosity]",
        # The fluid's density. The default is 1.0.
        "density": "Quantity",
        # The highest speed expected, which sets the time step.
        "speed": "Required[Quantity]",
        # The Mach number of that speed on the lattice. The default is 0.1.
        "mach": "Quantity",
        # A collision, a subgrid model, a wall model and a start that work together. The default is
        # 'none'.
        "turbulence": "Literal['none', 'wall-modelled', 'wall-modeled']",
        # The collision operator. The default is `trt`, or `regularized` for moments and turbulence.
        "collision": "Literal['bgk', 'trt', 'regularized', 'cumulant']",
        # The subgrid-scale model, for large-eddy simulation (LES).
        "subgrid": "Literal['none', 'smagorinsky'] | Subgrid",
        # The wall model of all no-slip walls, for turbulent boundary layers.
        "wall_model": "Literal['none', 'spalding']",
        # A body force per mass, as formulas.
        "acceleration": "Sequence[Varying] | NDArray[Any]",
        # Where a body's wall lies between two cells. The default is `curved`. The default is
        # 'curved'.
        "walls": "Literal['curved', 'staircase']",
        # A velocity set, or the path of a descriptor file.
        "descriptor": "Literal['D2Q9', 'D3Q19', 'D3Q27'] | str",
        # The precision in which the state is stored, which by default is `f32`. The default is
        # 'f32'.
        "precision": "Literal['f64', 'f32', 'f16']",
        # The storage scheme, which by default is the fastest one.
        "storage": "Literal['fastest', 'ping-pong', 'in-place', 'moments']",
        # Whether only the tiles that have fluid are stored. By default they are where that pays.
        "sparse": "bool",
        # Zones with finer cells.
        "refine": "Mapping[str, Refine]",
        # The name of the material that light sees in the flow's domain.
        "material": "str",
        # The initial condition, which by default is rest.
        "initial": "Initial",
        # The boundary conditions on the faces of the domain.
        "faces": "Faces",
        # Inlets and outlets in the walls.
        "opening": "Mapping[str, Opening]",
        # When the run ends.
        "stop": "Required[Stop]",
        # Temperatures and concentrations.
        "scalar": "Mapping[str, Scalar]",
        # Whether the solids that conduct hurry to their steady state. They do by default if the run
        # stops when it is `steady`.
        "accelerate_solids": "bool",
        # Points, lines and slices that are recorded.
        "probe": "Mapping[str, Probe]",
        # Time series of the force on a body, by the body's name.
        "force": "Mapping[str, Force]",
        # Means and RMS values over time.
        "average": "Average",
        # A time series of the kinetic energy, the enstrophy and the means over the domain.
        "series": "Interval",
        # Saves the state for --resume.
        "checkpoint": "Interval",
        # The fields and the pictures that are written.
        "output": "FlowOutput",
        # Lagrangian tracers, which integrate a dose.
        "tracers": "Tracers",
        # OpenCL code of your own, which runs after each step.
        "kernel": "Mapping[str, Kernel]",
    },
    total=False,
)

FlowOutput = TypedDict(
    "FlowOutput",
    {
        # The fields for ParaView, such as velocity, pressure, vorticity, q_criterion or a scalar.
        "fields": "Sequence[str] | NDArray[Any]",
        # The pictures, such as speed, pressure, vorticity, ux or a scalar.
        "pictures": "Sequence[str] | NDArray[Any]",
        # The bodies and `wall` faces whose pressure, shear stress and fluxes are written.
        "surfaces": "Sequence[str] | NDArray[Any]",
        # The time between files. By default they are written only at the end.
        "every": "Quantity",
        # The stride: the fields keep every n-th cell along each axis. The default is 1.
        "stride": "Number",
        # The plane of the pictures, which by default is the middle of z.
        "slice": "Plane",
    },
    total=False,
)

Flux = TypedDict(
    "Flux",
    {
        # The scalar's flux per area, into the fluid.
        "flux": "Required[Varying]",
    },
    total=False,
)

Force = TypedDict(
    "Force",
    {
        # The reference speed of the drag and lift coefficients.
        "speed": "Quantity",
        # The reference area of the coefficients, which in 2D is a length.
        "area": "Quantity",
        # The reference length of the Strouhal number.
        "length": "Quantity",
        # The direction of the drag, which by default is x.
        "drag": "Sequence[Quantity] | NDArray[Any]",
        # The direction of the lift, which by default is y.
        "lift": "Sequence[Quantity] | NDArray[Any]",
        # The point about which the torque is taken, which by default is the body's middle.
        "center": "Sequence[Quantity] | NDArray[Any]",
        # When the statistics start, which by default is after half of the run.
        "after": "Quantity",
        # The time between rows.
        "every": "Quantity",
    },
    total=False,
)

Gdml = TypedDict(
    "Gdml",
    {
        # The GDML file.
        "file": "Required[str]",
        # The volumes that detect every photon which enters them.
        "detect": "Sequence[str] | NDArray[Any]",
        # Birks's constant of some of its scintillators, for which GDML has no place.
        "birks": "Mapping[str, Quantity]",
        # Whether its wavelength shifters delay light by exactly their time constant, as by default,
        # or exponentially. The default is 'delta'.
        "wls_delay": "Literal['delta', 'exponential']",
    },
    total=False,
)

Glisur = TypedDict(
    "Glisur",
    {
        # From 0 for the roughest to 1 for a polished face.
        "polish": "Required[Quantity]",
    },
    total=False,
)

Grid = TypedDict(
    "Grid",
    {
        # The lowest corner. Without corners and cells, the grid is the flow's.
        "from": "Sequence[Quantity] | NDArray[Any]",
        # The highest corner.
        "to": "Sequence[Quantity] | NDArray[Any]",
        # The cells along each axis.
        "cells": "Sequence[Number] | NDArray[Any]",
        # Time gates, for a time-resolved result.
        "gates": "Bins",
        # Whether to score the absorbed power too. The default is True.
        "absorbed": "bool",
        # The number of groups of photons, whose scatter gives the standard errors.
        "groups": "Number",
    },
    total=False,
)

Histogram = TypedDict(
    "Histogram",
    {
        # The bins of the first pulse's time.
        "time": "Required[Bins]",
        # The bins of the charge. By default there is one.
        "charge": "Bins",
    },
    total=False,
)

Initial = TypedDict(
    "Initial",
    {
        # The velocity, as formulas of position.
        "velocity": "Sequence[Quantity] | NDArray[Any]",
        # The pressure, as a formula of position.
        "pressure": "Quantity",
        # The folder of an earlier run on any grid, or one of its files of fields. They take the
        # place of the velocity, the pressure and the scalars' initial values wherever they reach.
        "fields": "File",
        # Random eddies that are added to the velocity.
        "noise": "Noise",
        # The time over which the bodies fade into the initial stream, which avoids sound.
        "fade": "Quantity",
    },
    total=False,
)

InletTurbulence = TypedDict(
    "InletTurbulence",
    {
        # The root mean square of each component over the local speed, such as "5 %".
        "intensity": "Required[Quantity]",
        # The integral length of the eddies.
        "length": "Required[Quantity]",
        # The seed of the random numbers. The default is 0.
        "seed": "Number",
    },
    total=False,
)

Interval = TypedDict(
    "Interval",
    {
        # The simulated time between two outputs.
        "every": "Quantity",
    },
    total=False,
)

Irradiance = TypedDict(
    "Irradiance",
    {
        # The middle of the rectangle.
        "center": "Sequence[Quantity] | NDArray[Any]",
        # Its normal. Only the light that arrives against this counts.
        "normal": "Sequence[Quantity] | NDArray[Any]",
        # Its two sides.
        "width": "Sequence[Quantity] | NDArray[Any]",
        # The cells along those.
        "cells": "Sequence[Number] | NDArray[Any]",
        # The direction of its first side.
        "across": "Sequence[Quantity] | NDArray[Any]",
        # The name of a body, in place of a rectangle.
        "body": "str",
        # The side of a cell on that body.
        "cell": "Quantity",
        # The side of its surface on which the light arrives. The default is 'outside'.
        "side": "Literal['outside', 'inside']",
    },
    total=False,
)

Kernel = TypedDict(
    "Kernel",
    {
        # A file of OpenCL C.
        "file": "Required[str]",
        # The kernel's name in that file, which by default is the table's name.
        "function": "str",
        # The region that it runs on, which by default is all cells.
        "shape": "Shape",
        # Its further arguments, by name.
        "parameters": "Mapping[str, Quantity]",
    },
    total=False,
)

Knife = TypedDict(
    "Knife",
    {
        # Light that is deflected in this direction is brighter.
        "direction": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The share of the source's image that it hides. The default is 0.5.
        "cutoff": "Quantity",
        # The width of the source's image. The default is 0.001.
        "source": "Quantity",
    },
    total=False,
)

Lens = TypedDict(
    "Lens",
    {
        # Its focal length.
        "focal_length": "Required[Quantity]",
        # Its aperture, which by default stops no ray.
        "diameter": "Quantity",
    },
    total=False,
)

Light = TypedDict(
    "Light",
    {
        # The name of the material around all bodies. Without it, light ends at a GDML world's edge.
        "medium": "str",
        # Lamps, photon lists, charged particles' steps and particle guns.
        "source": "Mapping[str, Source]",
        # How often all sources emit. The default is once, or each event of a file. With `stop` it
        # is the most.
        "events": "Number",
        # The seed of the random numbers. The default is 0.
        "seed": "Number",
        # Whether the group velocity, as by default, or the phase velocity gives a photon's time.
        # The default is 'group'.
        "timing": "Literal['group', 'phase']",
        # The most steps of each photon, which by default are 1000. The default is 1000.
        "max_steps": "Number",
        # The time at which each photon is ended.
        "max_time": "Quantity",
        # Implicit capture: absorption lowers a photon's weight in place of ending it.
        "weights": "bool | Weights",
        # The photons on a device at once. This never changes the result.
        "batch": "Number",
        # A box of another material.
        "domain": "Domain",
        # The simulated flow time between two traces.
        "every": "Quantity",
        # A grid on which the fluence is scored.
        "grid": "Grid",
        # Planes and bodies on which the irradiance is scored.
        "irradiance": "Mapping[str, Irradiance]",
        # The radiant intensity of the light that escapes.
        "far_field": "FarField",
        # Maps of how much the absorption in each cell matters to a detector.
        "sensitivity": "Mapping[str, Sensitivity]",
        # Bands of wavelengths, for each of which the results are given too.
        "bands": "Sequence[Quantity] | NDArray[Any] | Bins",
        # The error of a result at which the run ends.
        "stop": "LightStop",
        # Checkpoints, from which the run can be resumed or extended.
        "checkpoint": "LightCheckpoint",
        # Schlieren pictures and shadowgraphs.
        "camera": "Mapping[str, Camera]",
        # The data acquisition, which digitises detected photons into hits of channels.
        "daq": "Daq",
        # A histogram of hits by channel, time and charge.
        "histogram": "Histogram",
        # The likelihood of one observed event.
        "likelihood": "Likelihood",
        # A light map, which moves the source over a grid of points.
        "map": "Map",
        # The paths of some photons, for ParaView.
        "tracks": "Tracks",
        # The results that are kept.
        "output": "LightOutput",
    },
    total=False,
)

LightCheckpoint = TypedDict(
    "LightCheckpoint",
    {
        # The time on the clock between two. The default is 10 minutes. The default is 600.0.
        "every": "Quantity",
    },
    total=False,
)

LightOutput = TypedDict(
    "LightOutput",
    {
        # Whether to keep each detected photon, as in hits.parquet. The default is True.
        "hits": "bool",
        # Whether to keep each hit channel, as in channels.parquet. The default is True.
        "channels": "bool",
        # The materials in which each hit's path length is kept, beside its number of scatterings.
        "paths": "Sequence[str] | NDArray[Any]",
        # Whether to draw the arrival times and what is scored. The default is True.
        "pictures": "bool",
    },
    total=False,
)

LightStop = TypedDict(
    "LightStop",
    {
        # The relative standard error that ends the run, such as "1 %".
        "error": "Required[Quantity]",
        # The key of that result under `light` in the summary, such as "irradiance.desk.mean".
        "result": "str",
    },
    total=False,
)

Likelihood = TypedDict(
    "Likelihood",
    {
        # A file with the columns `channel` or `index`, `time` and perhaps `charge`.
        "observed": "Required[File]",
        # The event to take from that file, which by default is its only one, or else 0.
        "event": "Number",
        # The range of times, and the least width of a bin.
        "time": "Required[Window]",
        # The range of charges and the least width of a bin, for a joint PDF of time and charge.
        "charge": "Window",
        # An adaptive bin grows until it holds this many simulated hits, which by default are 50.
        # The default is 50.
        "entries": "Number",
    },
    total=False,
)

Map = TypedDict(
    "Map",
    {
        # The first point.
        "from": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The last point.
        "to": "Required[Sequence[Quantity] | NDArray[Any]]",
        # The points along each axis.
        "points": "Required[Sequence[Number] | NDArray[Any]]",
    },
    total=False,
)

Material = TypedDict(
    "Material",
    {
        # The refractive index, as a number, a table by wavelength or a formula.
        "refractive_index": "Spectrum",
        # The mean free path for absorption.
        "absorption_length": "Spectrum",
        # The mean free path for Rayleigh scattering.
        "rayleigh_length": "Spectrum",
        # A file with these three by wavelength, or with `n`, `k`, `mua`, `mus`, `musp` and `g`.
        "table": "Table",
        # The group velocity, which by default follows from the refractive index.
        "group_velocity": "Spectrum",
        # Whether it has no refractive index, so that its surface absorbs the light that would
        # enter. The default is False.
        "opaque": "bool",
        # The scattering of a turbid medium.
        "scattering": "Scattering",
        # The side of the cells on which its formulas are evaluated.
        "cell": "Quantity",
        # Wavelength shifting of the absorbed light.
        "reemission": "Reemission",
        # Scintillation light from charged particles.
        "scintillation": "Scintillation",
        # The matter that sets the stopping power and the multiple scattering of a gun's particles.
        "matter": "Literal['water', 'plastic', 'glass', 'liquid_argon', 'air'] | Matter",
        # Whether it changes only the given keys of the GDML file's material of this name. The
        # default is False.
        "amend": "bool",
    },
    total=False,
)

Matter = TypedDict(
    "Matter",
    {
        # The mass per volume.
        "density": "Required[Quantity]",
        # The electrons per nucleon, Z/A.
        "z_over_a": "Required[Quantity]",
        # The mean excitation energy.
        "excitation": "Required[Quantity]",
        # The radiation length, as a length.
        "radiation_length": "Required[Quantity]",
    },
    total=False,
)

Motion = TypedDict(
    "Motion",
    {
        # How far it has moved along each axis, as formulas of time.
        "displacement": "Sequence[Varying] | NDArray[Any]",
        # Its rotation about an axis that moves with it.
        "spin": "Quantity | Turning",
    },
    total=False,
)

Noise = TypedDict(
    "Noise",
    {
        # The root mean square of each component, as a formula of position.
        "amplitude": "Required[Quantity]",
        # The integral length of the eddies, which by default is a tenth of the shortest side.
        "length": "Quantity",
        # The seed of the random numbers. The default is 0.
        "seed": "Number",
    },
    total=False,
)

Opening = TypedDict(
    "Opening",
    {
        # The boundary condition, which decides the other keys that it takes.
        "type": "Required[Literal['velocity', 'pressure', 'flow_rate', 'windkessel']]",
        # A point. The opening is that open end of a mesh which is nearest to it.
        "near": "Sequence[Quantity] | NDArray[Any]",
        # In its place, a disc on a wall.
        "disc": "Disc",
        # For `velocity`: the velocity, as formulas of position and time.
        "velocity": "Sequence[Varying] | NDArray[Any]",
        # For `flow_rate`: the volume that enters in a second, which in 2D is that of a metre of
        # depth.
        "flow_rate": "Varying",
        # For `flow_rate`: how it is spread over the opening. The default is `developed`. The
        # default is 'developed'.
        "profile": "Literal['developed', 'flat']",
        # The pressure, which for a `windkessel` is the distal one and by default zero.
        "pressure": "Varying",
        # For `windkessel`: its only resistance, or the proximal one.
        "resistance": "Quantity",
        # For `windkessel`: the compliance.
        "compliance": "Quantity",
        # For `windkessel`: the resistance through which the compliance drains.
        "distal_resistance": "Quantity",
        # For `windkessel`: the pressure of the compliance at the start.
        "initial_pressure": "Quantity",
        # The time over which its velocity, flow rate or pressure is ramped up.
        "ramp": "Quantity",
        # Whether an outlet's pressure falls where fluid enters, which keeps a backflow stable. The
        # default is False.
        "stabilize_backflow": "bool",
        # The value of each scalar.
        "scalars": "Mapping[str, Condition]",
        # The time between the rows of its series.
        "every": "Quantity",
    },
    total=False,
)

Part = TypedDict(
    "Part",
    {
        # Its geometry.
        "shape": "Required[Shape]",
        # The name of the material inside it, or for voxels a table of them by label.
        "inside": "str | Mapping[str, str] | Mapping[int, str]",
        # The name of the material around it.
        "outside": "str",
        # The name of its optical surface.
        "surface": "str",
        # The name of a surface that acts as Geant4's skin, on all light that enters or leaves its
        # volume.
        "skin": "str",
        # Whether it detects every photon that enters it.
        "sensitive": "bool",
        # The number of facets around its curved surfaces for light, which without them are exact.
        "segments": "Number",
        # Whether light sees its triangles as a curved surface, by interpolated normals.
        "smooth": "bool | Smooth",
    },
    total=False,
)

Placement = TypedDict(
    "Placement",
    {
        # Where the body's origin goes.
        "position": "Required[Sequence[Quantity] | NDArray[Any]]",
        # How the body is rotated first.
        "rotation": "Rotation",
        # Its channel number, which by default is its index in the list.
        "channel": "Number",
    },
    total=False,
)

Plane = TypedDict(
    "Plane",
    {
        # The position of a plane across x.
        "x": "Quantity",
        # The position of a plane across y.
        "y": "Quantity",
        # The position of a plane across z.
        "z": "Quantity",
    },
    total=False,
)

Poisson = TypedDict(
    "Poisson",
    {
        # The mean number.
        "poisson": "Required[Quantity]",
    },
    total=False,
)

Probe = TypedDict(
    "Probe",
    {
        # A point.
        "at": "Sequence[Quantity] | NDArray[Any]",
        # The start of a line.
        "from": "Sequence[Quantity] | NDArray[Any]",
        # The end of the line.
        "to": "Sequence[Quantity] | NDArray[Any]",
        # The number of points along the line.
        "points": "Number",
        # A layer of cells.
        "slice": "Plane",
        # The fields that a slice holds.
        "fields": "Sequence[str] | NDArray[Any]",
        # The time between records. By default there is one, at the end.
        "every": "Quantity",
    },
    total=False,
)

ProfileFile = TypedDict(
    "ProfileFile",
    {
        # An IES file, or a table with the columns `angle` and `intensity`.
        "file": "Required[File]",
        # The titles of that table's columns in order, in place of its header.
        "columns": "Sequence[str] | NDArray[Any]",
    },
    total=False,
)

Reemission = TypedDict(
    "Reemission",
    {
        # The probability that an absorbed photon is emitted again, which is the quantum yield.
        "probability": "Required[Spectrum]",
        # The emission spectrum.
        "wavelength": "Required[Distribution]",
        # The delay before the emission.
        "delay": "Distribution",
        # In a material, the shifter's own mean free path. It then re-emits only what it absorbs
        # itself.
        "absorption_length": "Spectrum",
        # Whether a photon may gain energy. If not, it takes only a longer wavelength. The default
        # is True.
        "anti_stokes": "bool",
    },
    total=False,
)

Refine = TypedDict(
    "Refine",
    {
        # The side of its cells, which is `flow.cell` over a power of two.
        "cell": "Required[Quantity]",
        # The closed shape whose inside is refined.
        "shape": "Shape",
        # The name of the body near whose surface the grid is refined.
        "body": "str",
        # How far from that surface it is refined.
        "distance": "Quantity",
        # When its cells are switched on. Until then the flow settles on the coarser levels.
        "after": "Quantity",
    },
    total=False,
)

Render = TypedDict(
    "Render",
    {
        # The camera's position.
        "camera": "Sequence[Quantity] | NDArray[Any]",
        # The point in the middle of the picture.
        "look_at": "Sequence[Quantity] | NDArray[Any]",
        # The direction that is up, which by default is z.
        "up": "Sequence[Quantity] | NDArray[Any]",
        # The vertical field of view, which by default is 35 deg. The default is 0.6108652381980153.
        "field_of_view": "Quantity",
        # The pixels across and down.
        "size": "Sequence[Number] | NDArray[Any]",
        # A clipping plane.
        "cut": "Cut",
        # How each body is drawn, by its name.
        "body": "Mapping[str, Style]",
        # Makes it an event display, which colours the channels that one event hits.
        "color_by": "Literal['time', 'charge']",
        # The number of that event. The default is 0.
        "event": "Number",
    },
    total=False,
)

Rotation: TypeAlias = "Quantity | Turn | Sequence[Rotation] | NDArray[Any]"

Scalar = TypedDict(
    "Scalar",
    {
        # Its diffusivity. For heat, that is the conductivity over density and specific heat.
        "diffusivity": "Required[Quantity]",
        # For a temperature, the fluid's density times its specific heat. With it, heat is given and
        # reported in watts.
        "capacity": "Quantity",
        # Its value at the start, or a formula of position.
        "initial": "Required[Quantity]",
        # The source term, as a formula of what is added per second, or with a `capacity` of the
        # heat per volume and second.
        "source": "Varying",
        # How it drives the flow, in the Boussinesq approximation.
        "buoyancy": "Buoyancy",
        # The turbulent Schmidt or Prandtl number, which by default is 0.7. The default is 0.7.
        "turbulent_schmidt": "Quantity",
    },
    total=False,
)

Scattering = TypedDict(
    "Scattering",
    {
        # The mean free path for scattering.
        "length": "Spectrum",
        # The anisotropy of the Henyey-Greenstein phase function. The default is 0.
        "g": "Spectrum",
        # A second, backward lobe of that phase function, as in Geant4's Mie scattering.
        "backward": "BackwardLobe",
        # A tabulated phase function, as pairs of an angle and the density per solid angle.
        "phase": "Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any]",
    },
    total=False,
)

Scintillation = TypedDict(
    "Scintillation",
    {
        # The light yield in photons per energy, such as "10000 1/MeV".
        "yield": "Required[Quantity]",
        # The emission spectrum.
        "wavelength": "Distribution",
        # The delay before the emission.
        "delay": "Distribution",
        # Components with spectra of their own, in place of those two keys.
        "components": "Sequence[Component] | NDArray[Any]",
        # The width of the number of photons, over that of a Poisson distribution. The default is
        # 1.0.
        "resolution_scale": "Quantity",
        # The constant of Birks' law, such as "0.126 mm/MeV". The default is 0.0.
        "birks": "Quantity",
    },
    total=False,
)

Sensitivity = TypedDict(
    "Sensitivity",
    {
        # The name of the body that detects.
        "detector": "Required[str]",
        # The channel of one of its placements, in place of all.
        "channel": "Number",
        # The name of one source, in place of all.
        "source": "str",
        # The earliest and the latest time of detection.
        "gate": "Sequence[Quantity] | NDArray[Any]",
        # The lowest corner. Without corners and cells, the grid is that of [light.grid].
        "from": "Sequence[Quantity] | NDArray[Any]",
        # The highest corner.
        "to": "Sequence[Quantity] | NDArray[Any]",
        # The cells along each axis.
        "cells": "Sequence[Number] | NDArray[Any]",
    },
    total=False,
)

Shape = TypedDict(
    "Shape",
    {
        # The kind of shape, which decides the other keys that it takes.
        "type": "Required[Literal['box', 'sphere', 'circle', 'cylinder', 'revolved', 'mesh', 'cone', 'union', 'difference', 'intersection', 'voxels']]",
        # A box's lowest corner.
        "min": "Sequence[Quantity] | NDArray[Any]",
        # A box's highest corner.
        "max": "Sequence[Quantity] | NDArray[Any]",
        # The centre of a sphere or a circle.
        "center": "Sequence[Quantity] | NDArray[Any]",
        # The radius of a sphere, a circle or a cylinder, or that of a cone at `from`.
        "radius": "Quantity",
        # The radius of a cone at `to`. The default is 0.0.
        "end_radius": "Quantity",
        # One end of the axis of a cylinder or a cone.
        "from": "Sequence[Quantity] | NDArray[Any]",
        # The other end of that axis.
        "to": "Sequence[Quantity] | NDArray[Any]",
        # Pairs of a radius and a height, which are revolved about the z axis.
        "profile": "Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any]",
        # The number of facets around a revolved profile, which without them is exact.
        "segments": "Number",
        # An STL or OBJ file, or for voxels a NumPy, NIfTI, TIFF or raw file.
        "file": "File",
        # In place of a file, the points of a mesh as rows of three numbers.
        "vertices": "Numbers",
        # The rows of `vertices` that make each triangle, counted from 0.
        "triangles": "Numbers",
        # The unit of a mesh, such as "mm". For `vertices` the default is metres.
        "unit": "str",
        # The operands of a union, a difference or an intersection.
        "shapes": "Sequence[Shape] | NDArray[Any]",
        # For an operand: a factor, or one for each axis.
        "scale": "Quantity | Sequence[Quantity] | NDArray[Any]",
        # For an operand: a rotation, a list of them, or in 2D an angle.
        "rotation": "Rotation",
        # For an operand: where its own origin goes.
        "position": "Sequence[Quantity] | NDArray[Any]",
        # The side of a voxel, or one for each axis, which by default is what the file states.
        "cell": "Quantity | Sequence[Quantity] | NDArray[Any]",
        # The name of the labels in an .npz file that holds several arrays.
        "array": "str",
        # The number of voxels along each axis of a raw file.
        "size": "Sequence[Number] | NDArray[Any]",
        # The type of the numbers in a raw file.
        "element": "Literal['uint8', 'int8', 'uint16', 'int16', 'uint32', 'int32', 'uint64', 'int64', 'float16', 'float32', 'float64']",
        # Whether those numbers have their most significant byte first. The default is False.
        "big_endian": "bool",
        # Whether z varies fastest in a raw file, and not x. The default is False.
        "z_fastest": "bool",
        # The labels that are solid for a flow, which by default are all but 0.
        "solid": "Sequence[Quantity] | NDArray[Any]",
        # The axes along which voxels are followed by their mirror image, such as ["x"].
        "mirror": "Sequence[str] | NDArray[Any]",
    },
    total=False,
)

Smooth = TypedDict(
    "Smooth",
    {
        # An edge stays sharp if its triangles turn by more than this angle.
        "crease_angle": "Required[Quantity]",
    },
    total=False,
)

Source = TypedDict(
    "Source",
    {
        # The kind of source, which decides the other keys that it takes.
        "type": "Required[Literal['point', 'beam', 'cone', 'flat', 'fibre', 'volume', 'surface', 'list', 'steps', 'gun']]",
        # Where it is.
        "position": "Sequence[Quantity] | NDArray[Any]",
        # The direction of a lamp or a gun.
        "direction": "Sequence[Quantity] | NDArray[Any]",
        # A lamp's spectrum, or for charged particles the range of their Cherenkov light.
        "wavelength": "Distribution",
        # The photons in each event.
        "photons": "Number | Poisson",
        # The radiant power, which scales the grid, the irradiance, the far field and what a flow
        # receives.
        "power": "Quantity",
        # When it emits.
        "time": "Distribution",
        # The radius of a beam or a flat emitter, or of a cone at its start.
        "radius": "Quantity",
        # The two sides of a rectangle, in place of a radius.
        "width": "Sequence[Quantity] | NDArray[Any]",
        # The relative brightness over that rectangle, as an .npy file or an array with two axes.
        "pattern": "File",
        # The direction of the rectangle's first side, and of a profile's azimuth 0.
        "across": "Sequence[Quantity] | NDArray[Any]",
        # The intensity by direction of a point or a flat emitter.
        "profile": "ProfileFile | Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any]",
        # The least 1/e² radius of a Gaussian beam.
        "waist": "Quantity",
        # How far ahead of `position` that waist lies. The default is 0.0.
        "focus": "Quantity",
        # That beam's half angle far from its waist. The default is the limit of diffraction.
        "divergence": "Quantity",
        # The diameter of a fibre's core.
        "core": "Quantity",
        # That fibre's numerical aperture.
        "numerical_aperture": "Quantity",
        # The polarisation of a beam, which by default is unpolarised.
        "polarization": "Sequence[Quantity] | NDArray[Any]",
        # The half angle of a cone.
        "half_angle": "Quantity",
        # The shape whose volume or surface emits.
        "shape": "Shape",
        # The name of a body, in place of a shape.
        "body": "str",
        # Photons or steps, as a CSV, Parquet or .npz file. Steps may be in several, as a list or a
        # pattern such as "steps_t*.csv".
        "file": "File | Sequence[str] | NDArray[Any]",
        # The columns of that file to ignore.
        "ignore": "Sequence[str] | NDArray[Any]",
        # The titles of a list's columns in order, in place of its header.
        "columns": "Sequence[str] | NDArray[Any]",
        # The particle of a gun.
        "particle": "Literal['e-', 'mu-', 'mu+']",
        # That particle's kinetic energy.
        "energy": "Quantity",
    },
    total=False,
)

Spectrum: TypeAlias = "Quantity | Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any]"

Spin = TypedDict(
    "Spin",
    {
        # The angular velocity, such as "30 rpm", or a formula of time.
        "rate": "Required[Varying]",
        # The direction of the axis, in 3D.
        "axis": "Sequence[Quantity] | NDArray[Any]",
        # A point on the axis, which by default is the body's middle.
        "center": "Sequence[Quantity] | NDArray[Any]",
    },
    total=False,
)

Sponge = TypedDict(
    "Sponge",
    {
        # Its thickness.
        "length": "Required[Quantity]",
        # The velocity to which it relaxes, which by default is that of the opposite inlet.
        "velocity": "Sequence[Quantity] | NDArray[Any]",
    },
    total=False,
)

Stop = TypedDict(
    "Stop",
    {
        # The simulated time.
        "time": "Quantity",
        # The number of time steps.
        "steps": "Number",
        # The relative change during one flow-through time below which the flow is steady.
        "steady": "Quantity",
        # The relative standard error, such as "1 %", that each mean force must reach.
        "error": "Quantity",
    },
    total=False,
)

Style = TypedDict(
    "Style",
    {
        # A colour such as "#3a7bd5".
        "color": "str",
        # The opacity, from 0 to 1.
        "opacity": "Quantity",
    },
    total=False,
)

Subgrid = TypedDict(
    "Subgrid",
    {
        # The model.
        "type": "Required[Literal['smagorinsky']]",
        # The model's constant, which for Smagorinsky's is 0.17 by default.
        "constant": "Quantity",
    },
    total=False,
)

Surface = TypedDict(
    "Surface",
    {
        # The probability of detection, such as a PMT's quantum efficiency.
        "detect": "Spectrum",
        # The probability of absorption, or "rest" for all that the other probabilities leave.
        "absorb": "Spectrum",
        # The probability of diffuse (Lambertian) reflection.
        "reflect_diffuse": "Spectrum",
        # The probability of specular reflection.
        "reflect_specular": "Spectrum",
        # A file with these four by wavelength.
        "table": "Table",
        # It detects only the photons within this numerical aperture.
        "numerical_aperture": "Quantity",
        # It detects only on the side that faces this way.
        "facing": "Sequence[Quantity] | NDArray[Any]",
        # Wavelength shifting at the surface.
        "reemission": "Reemission",
        # The standard deviation of its microfacets' slopes.
        "roughness": "Quantity",
        # The probabilities by the angle of incidence.
        "by_angle": "Sequence[Angled] | NDArray[Any]",
        # One of Geant4's types, in place of the Fresnel interface.
        "type": "Literal['dielectric', 'metal', 'front_paint', 'back_paint', 'thin_film', 'dichroic']",
        # The chance that a metal or a paint reflects a photon, or that a dielectric lets it go on
        # to Fresnel's equations. The default is 1.
        "reflectivity": "Spectrum",
        # The chance that a photon passes unbent.
        "transmittance": "Spectrum",
        # The share of the absorbed photons that is detected.
        "efficiency": "Spectrum",
        # A ground finish in the UNIFIED model.
        "unified": "Unified",
        # A ground finish in the GLISUR model.
        "glisur": "Glisur",
        # The refractive index of a metal, of a thin film, or of the gap before back paint.
        "refractive_index": "Spectrum",
        # The imaginary part k of a metal's index.
        "extinction_coefficient": "Spectrum",
        # The standard deviation of a dielectric's heights. The default is 0.0.
        "rms_roughness": "Quantity",
        # How a paint reflects.
        "paint": "Literal['specular', 'diffuse']",
        # The thickness of a thin film.
        "thickness": "Quantity",
        # Whether light tunnels through a thin film beyond its critical angle. The default is True.
        "frustrated": "bool",
        # A dichroic filter's transmittance by wavelength and angle.
        "filter": "FilterFile | Sequence[FilterAngle] | NDArray[Any]",
        # Whether it changes only the given keys of the GDML file's surface of this name. The
        # default is False.
        "amend": "bool",
    },
    total=False,
)

Table = TypedDict(
    "Table",
    {
        # A text, Parquet or .npz file, or for a material a YAML file from refractiveindex.info.
        "file": "Required[File]",
        # The unit of its lengths, where the header has none.
        "unit": "str",
        # The titles of its columns in order, in place of its header, such as "energy (eV)". The
        # title "-" skips a column.
        "columns": "Sequence[str] | NDArray[Any]",
    },
    total=False,
)

TimeTable = TypedDict(
    "TimeTable",
    {
        # Pairs of a time and a value.
        "rows": "Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any]",
        # In their place, a text, Parquet or .npz file with the columns `time` and `value`.
        "file": "File",
        # The unit of the file's values, where its header has none.
        "unit": "str",
        # The titles of the file's columns in order, in place of its header, such as "time (ms)".
        # The title "-" skips a column.
        "columns": "Sequence[str] | NDArray[Any]",
        # Whether it starts again after its last row. The default is False.
        "repeat": "bool",
        # The time after which it starts again, if that is longer than its rows.
        "period": "Quantity",
    },
    total=False,
)

Tracers = TypedDict(
    "Tracers",
    {
        # The dose rate, as a formula. A rate of 1 gives the residence time.
        "rate": "Required[Quantity]",
        # The number of tracers. The default is 20000.
        "count": "Number",
        # The face through which they enter, which by default is the first `velocity` face.
        "inlet": "Literal['x_min', 'x_max', 'y_min', 'y_max', 'z_min', 'z_max']",
        # When they start to enter, which by default is when the faces have ramped up.
        "after": "Quantity",
        # For how long they enter.
        "during": "Quantity",
        # The diffusivity of a random walk. The default is 0.0.
        "diffusivity": "Quantity",
        # The rate constant k of a survival exp(-k dose).
        "inactivation": "Quantity",
        # The seed of their entry points and random walks. The default is 0.
        "seed": "Number",
    },
    total=False,
)

Tracks = TypedDict(
    "Tracks",
    {
        # How many photons, or a list of their numbers.
        "photons": "Required[Number | Sequence[Number] | NDArray[Any]]",
        # The event that they belong to. The default is 0.
        "event": "Number",
    },
    total=False,
)

Turn = TypedDict(
    "Turn",
    {
        # The direction of the axis.
        "axis": "Required[Sequence[Quantity] | NDArray[Any]]",
        # An angle such as "30 deg".
        "angle": "Required[Quantity]",
    },
    total=False,
)

Turning = TypedDict(
    "Turning",
    {
        # The angular velocity, such as "30 rpm", or a formula of time.
        "rate": "Varying",
        # In its place, the angle as a formula of time.
        "angle": "Varying",
        # The direction of the axis, in 3D.
        "axis": "Sequence[Quantity] | NDArray[Any]",
        # A point on the axis, which by default is the body's middle.
        "center": "Sequence[Quantity] | NDArray[Any]",
    },
    total=False,
)

Unified = TypedDict(
    "Unified",
    {
        # The standard deviation of the angle between a facet and the face. The default is 0.0.
        "sigma_alpha": "Quantity",
        # The share of the specular spike, which the face reflects as a flat mirror.
        "spike": "Spectrum",
        # The share of the specular lobe, which the facets reflect.
        "lobe": "Spectrum",
        # The share that goes back the way it came.
        "backscatter": "Spectrum",
    },
    total=False,
)

Varying: TypeAlias = "Quantity | Sequence[Sequence[Quantity] | NDArray[Any]] | NDArray[Any] | TimeTable"

Viscosity = TypedDict(
    "Viscosity",
    {
        # The model, which decides the other keys that it takes.
        "type": "Required[Literal['formula', 'power-law', 'carreau-yasuda', 'casson']]",
        # For `formula`: the kinematic viscosity, as a formula of `shear_rate` and the scalars.
        "formula": "Quantity",
        # For `power-law`: the consistency, which is the viscosity at a shear rate of 1/s.
        "consistency": "Quantity",
        # For `power-law` and `carreau-yasuda`: the flow index, which is below 1 for a thinning
        # fluid.
        "index": "Quantity",
        # For `carreau-yasuda`: the viscosity at rest.
        "zero_shear": "Quantity",
        # For `carreau-yasuda` and `casson`: the viscosity at a high shear rate.
        "infinite_shear": "Quantity",
        # For `carreau-yasuda`: the relaxation time of the fluid.
        "time": "Quantity",
        # For `carreau-yasuda`: Yasuda's exponent, which is 2 in Carreau's model. The default is
        # 2.0.
        "exponent": "Quantity",
        # For `casson`: the yield stress.
        "yield_stress": "Quantity",
        # The least viscosity, which by default is that of a relaxation time of 0.5001.
        "min": "Quantity",
        # The greatest viscosity, which by default is that of a relaxation time of 4.5.
        "max": "Quantity",
    },
    total=False,
)

Weights = TypedDict(
    "Weights",
    {
        # The weight below which a photon plays Russian roulette.
        "roulette": "Required[Quantity]",
    },
    total=False,
)

Window = TypedDict(
    "Window",
    {
        # The start of the range.
        "from": "Required[Quantity]",
        # The end of the range.
        "to": "Required[Quantity]",
        # The least width of a bin.
        "bin": "Required[Quantity]",
    },
    total=False,
)
