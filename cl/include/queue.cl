// The device's side of a WorkQueue: one round pushes items, and the next takes them in any order.
#pragma once

typedef struct {
    uint length;
    uint taken;
} QueueCursor;

typedef struct {
    uint capacity;
    uint lost;
} QueueLimits;

// Kernel parameters, to match Launch::consume and Launch::produce.
#define QUEUE_INPUT(T, name) global const T *name, global QueueCursor *name##_cursor
#define QUEUE_OUTPUT(T, name) \
    global T *name, global QueueCursor *name##_cursor, global QueueLimits *name##_limits

#define QUEUE_LENGTH(name) (name##_cursor->length)

// An index that no other work-item gets. The queue is used up once it is not below the length.
#define QUEUE_TAKE(name) atomic_inc(&name##_cursor->taken)

#define QUEUE_PUSH(name, item)                                     \
    do {                                                           \
        const uint slot_ = queue_reserve(name##_cursor, name##_limits); \
        if (slot_ != UINT_MAX) name[slot_] = (item);               \
    } while (false)

uint queue_reserve(global QueueCursor *cursor, global QueueLimits *limits) {
    const uint slot = atomic_inc(&cursor->length);
    if (slot < limits->capacity) return slot;
    atomic_dec(&cursor->length);
    atomic_inc(&limits->lost);
    return UINT_MAX;
}
