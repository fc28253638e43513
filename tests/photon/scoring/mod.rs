mod irradiance;
mod paths;
mod turbid;
