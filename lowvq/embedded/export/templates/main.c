/* Reads raw 16-bit PCM from standard input, and prints each word with its start, end and confidence.
 * {{ mark }}, which writes it again each time: copy it before you edit it. */
#include <stdio.h>

#include "{{ home }}{{ name }}.h"

static void print_word(const {{ name }}_word *word, void *file)
{
    const double start = (double)word->start / {{ NAME }}_SAMPLE_RATE;
    const double end = (double)word->end / {{ NAME }}_SAMPLE_RATE;
    fprintf(file, "%s %.3f %.3f %.3f\n", word->text, start, end, word->confidence / 1000.0);
    fflush(file);
}

int main(void)
{
    static {{ name }}_state state;
    int16_t samples[{{ NAME }}_FRAME * {{ NAME }}_CHANNELS];
    size_t count;

    {{ name }}_init(&state);
    while ((count = fread(samples, sizeof *samples, sizeof samples / sizeof *samples, stdin)) > 0) {
        {{ name }}_feed(&state, samples, count, print_word, stdout);
    }
    {{ name }}_flush(&state, print_word, stdout);
    return ferror(stdin) || ferror(stdout);
}
