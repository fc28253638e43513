//! What the file of a wall model defines.

/// The definition of a wall model.
pub struct WallDefinition {
    /// Its name in a case file. Its kernel file defines the function below, which returns the
    /// friction velocity from the tangential speed at a height above the wall.
    ///
    /// ```c
    /// float NAME_friction_velocity(float speed, float height, float viscosity, float roughness)
    /// ```
    pub name: &'static str,
    /// Its file under `cl/`.
    pub kernel: &'static str,
}
