//! Boundary conditions against exact solutions.

mod curved;
mod faces;
mod inlets;
mod kinds;
mod moving;
mod openings;
mod quiet;
mod vessels;
mod wall_model;
