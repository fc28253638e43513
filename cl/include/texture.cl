// Samplers, and the packing of f64 and complex values into the channels of an image.
#pragma once

// Coordinates count texels, and the middle of the first is at 0.5. Beyond an edge lies the edge's
// texel. LINEAR is for read_imagef; a GPU interpolates with 8 bits of the fraction.
constant sampler_t NEAREST =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t LINEAR =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// A complex f32 is an Image<f32> of two channels, for read_imagef and write_imagef.
float2 unpack_complex(const float4 texel) { return texel.xy; }
float4 pack_complex(const float2 value) { return (float4)(value, 0, 0); }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
// An Image<f64> of one channel, or two for a complex one, is for read_imageui and write_imageui.
double unpack_double(const uint4 texel) { return as_double(texel.xy); }
uint4 pack_double(const double value) { return (uint4)(as_uint2(value), 0, 0); }
double2 unpack_complex_double(const uint4 texel) { return as_double2(texel); }
uint4 pack_complex_double(const double2 value) { return as_uint4(value); }
#endif
