mod irradiance;
mod paths;
mod together;
mod turbid;
