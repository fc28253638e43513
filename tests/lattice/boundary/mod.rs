//! Boundary conditions against exact solutions.

mod curved;
mod faces;
mod inlets;
mod kinds;
mod openings;
mod quiet;
mod wall_model;
