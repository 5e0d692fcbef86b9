/* The least firmware around the recogniser. The emulator fills `block` and calls `run_frame`. */
#include "lowvq.h"

lowvq_state state;
int16_t block[LOWVQ_FRAME * LOWVQ_CHANNELS];
int32_t last_word[4];

static void keep_word(const lowvq_word *word, void *context)
{
    (void)context;
    last_word[0] = word->index;
    last_word[1] = (int32_t)word->start;
    last_word[2] = (int32_t)word->end;
    last_word[3] = word->confidence;
}

void run_frame(void)
{
    lowvq_feed(&state, block, LOWVQ_FRAME * LOWVQ_CHANNELS, keep_word, NULL);
}
