// The tree of volumes. Its root is the world, and each part with a material inside it is a volume
// that lies in another.

#include "photon/vector.cl"

// The world, and the domain that may replace part of it.
#define WORLD_VOLUME 0
#define DOMAIN_VOLUME 1

// A volume, and the index of its material's first optical table.
typedef struct {
    int volume;
    int medium;
} Place;

typedef struct __attribute__((aligned(16))) {
    int medium;
    // The volume that the parts around it name. That is itself, except for the domain and for the
    // labels of a grid, which fill the space that bodies leave in another volume.
    int host;
    uint first_bound;  // where the instances that bound it are listed
    ushort bounds;
    uchar has_more_bounds;  // whether the distance grid must stand in for some
    uchar is_open;          // whether open parts bound it, so that it is known by its material only
} Volume;

// What decides the surface between two volumes; see borders.cl.
typedef struct __attribute__((aligned(16))) {
    int skin;               // or NONE
    int solid;              // or NONE
    int kind, mother_kind;  // the placements of a part share a kind
    int border_class;       // volumes that share it have the same borders
    uint first_border;      // where the pairs of a class and a surface are listed, by the class
    uint borders;
    uint is_sensitive;
    float thickness;        // of a THIN_LAYER
    float resolved_from;    // the thickness, in error bounds, from which rays go through it
} VolumeOptics;

// One part of one solid.
typedef struct __attribute__((aligned(16))) {
    Place inside, outside;  // for a label grid, `inside` is its first label's
    int surface;
    float contact;  // faces within this distance count as touching, however well they are resolved
    uint formula;   // the offset of a boolean's formula, or 0
    ushort depth;   // the number of parts around it
    ushort flags;
} Sides;

// It names the material inside it.
#define FILLED 1
#define OPEN_PART 2
// Another face may be too near one of its own for a ray to start between them.
#define TOUCHES 4
// Some of its primitives' faces may lie within it or outside it, and are then no faces of its own.
#define HIDES_FACES 8
// It is a boolean of a few exact primitives, so a ray can tell which of their faces it hides.
#define SMALL_BOOLEAN 16
// It is a volume that a probe may pass at once, and that light then crosses as a plane layer.
#define THIN_LAYER 32
