//! Tracer particles.

mod doses;
