// A straight step of a charged particle's track.

typedef struct {
    float4 from_time;  // relative to the scene's origin
    float4 to_time;
    float beta;
    float charge;
    float deposit;
    uint event;  // of the run, not of the block
    uint rank;   // among the event's steps
    int medium;  // set by `count_light`, as is the next
    float max_index;
    float length;  // of the true path, or 0 if that is the chord
} Step;
