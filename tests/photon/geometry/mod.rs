mod leaks;
mod overlaps;
mod rays;
