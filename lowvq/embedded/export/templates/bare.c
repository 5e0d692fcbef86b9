/* The least firmware around the recogniser. The emulator fills `block` and calls `run_frame`. */
#include "lowvq.h"

{{ name }}_state state;
int16_t block[{{ NAME }}_FRAME * {{ NAME }}_CHANNELS];
int32_t last_word[4];

static void keep_word(const {{ name }}_word *word, void *context)
{
    (void)context;
    last_word[0] = word->index;
    last_word[1] = (int32_t)word->start;
    last_word[2] = (int32_t)word->end;
    last_word[3] = word->confidence;
}

void run_frame(void)
{
    {{ name }}_feed(&state, block, {{ NAME }}_FRAME * {{ NAME }}_CHANNELS, keep_word, NULL);
}
