mod leaks;
mod overlaps;
mod random_scenes;
mod rays;
