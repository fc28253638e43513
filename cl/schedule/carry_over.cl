// Ends a round of a paced drain: the items that no work-item took follow those that were pushed.
//
// Expects:
//   WORD: the type in which items are copied
//   WORDS_PER_ITEM: the size of an item in those words
//   REPORTS: the length of the ring of reports

#include <schlieren/queue.cl>

typedef struct {
    uint length;  // of the round's input
    uint taken;   // exceeds the length by the work-items that ran out of work
    uint left;    // the items for the next round
    uint lost;
} RoundReport;

uint count_untaken(const QueueCursor input) {
    return input.length - min(input.taken, input.length);
}

// Each group copies a contiguous part, which suits a CPU and a GPU alike.
kernel void carry_over(QUEUE_INPUT(WORD, input), QUEUE_OUTPUT(WORD, output)) {
    const uint pushed = output_cursor->length;
    const uint items = min(count_untaken(*input_cursor), output_limits->capacity - pushed);
    if (items == 0) return;
    const ulong words = (ulong)items * WORDS_PER_ITEM;
    const ulong each = (words - 1) / get_global_size(0) * get_local_size(0) + get_local_size(0);
    const ulong start = each * get_group_id(0), end = min(start + each, words);
    global const WORD *from = input + (ulong)input_cursor->taken * WORDS_PER_ITEM;
    global WORD *to = output + (ulong)pushed * WORDS_PER_ITEM;
    for (ulong n = start + get_local_id(0); n < end; n += get_local_size(0)) to[n] = from[n];
}

// One work-item counts the carried items, and empties the input to become the next round's output.
kernel void close_round(global QueueCursor *input, global QueueCursor *output,
                        global QueueLimits *limits, global RoundReport *reports,
                        const ulong round) {
    const uint untaken = count_untaken(*input);
    const uint carried = min(untaken, limits->capacity - output->length);
    output->length += carried;
    limits->lost += untaken - carried;
    reports[round % REPORTS] =
        (RoundReport){input->length, input->taken, output->length, limits->lost};
    *input = (QueueCursor){0, 0};
}
