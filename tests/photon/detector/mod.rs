mod daq;
mod pdfs;
