{% include "origin.c" %}
/* To change this file, export again. */
#ifndef {{ NAME }}_H
#define {{ NAME }}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

{% if origin %}
#define {{ NAME }}_VERSION {{ origin.version | string }}  /* of lowvq */
#define {{ NAME }}_MODEL_DIGEST {{ origin.digest | string }}
{% endif %}
#define {{ NAME }}_SAMPLE_RATE {{ program.input_rate }}
#define {{ NAME }}_CHANNELS {{ assembly.channels }}{{ "  /* interleaved: the primary microphone, then the reference */" if assembly.channels == 2 else "" }}
#define {{ NAME }}_FRAME {{ program.hop }}  /* the work is done each time this many samples of each channel have arrived */
#define {{ NAME }}_WORD_COUNT {{ assembly.words | length }}

/* Each word's index. */
enum {{ name }}_word_index {
{% for enumerator in enumerators %}
    {{ NAME }}_WORD_{{ enumerator }}{{ "" if loop.last else "," }}
{% endfor %}
};

typedef struct {
    const char *text;    /* UTF-8 */
    int32_t index;       /* in {{ name }}_words */
    int32_t confidence;  /* from 0 to 1000 */
    int64_t start;       /* in samples of one channel since the stream began */
    int64_t end;
} {{ name }}_word;

/* All that changes. The caller owns it, and each stream needs its own. */
typedef struct {{ name }}_state {{ name }}_state;

/* Called for each word as it becomes final. `word` lasts only for the call; its text lasts for ever. */
typedef void {{ name }}_listener(const {{ name }}_word *word, void *context);

extern const char *const {{ name }}_words[{{ NAME }}_WORD_COUNT];

/* Begin a stream, with the model's own switches and thresholds. */
void {{ name }}_init({{ name }}_state *state);

/* Take `count` values from `samples`. Any count will do, and how the audio is cut changes no result. */
void {{ name }}_feed({{ name }}_state *state, const int16_t *samples, size_t count, {{ name }}_listener *listener, void *context);

/* End the stream, report its last words, and begin a new one with the same switches and thresholds. */
void {{ name }}_flush({{ name }}_state *state, {{ name }}_listener *listener, void *context);

/* Switch a word on or off. That changes no other word's confidence. Returns false if there is no such word. */
bool {{ name }}_set_active({{ name }}_state *state, int32_t word, bool active);

/* Set the least confidence, from 0 to {{ certain }}, with which a word is reported. Returns false if either is out of range. */
bool {{ name }}_set_threshold({{ name }}_state *state, int32_t word, int32_t threshold);

/* Listen for commands from now, as if the wake phrase had been said: for a button. */
void {{ name }}_wake({{ name }}_state *state);

/* Whether a command would count now. Always true for a model with no wake phrase. */
bool {{ name }}_awake(const {{ name }}_state *state);

/* Whether the last frame was so like those before it that the costly stages rested. Go on feeding: any frame may end it. */
bool {{ name }}_resting(const {{ name }}_state *state);

/* The rest is private. It is here so that the caller can allocate the state. */

{{ declarations.public_constants.values() | join("\n") }}

{{ declarations.public_structs.values() | join("\n\n") }}

struct {{ name }}_state {
    {{ structs.state }} pipeline;
{% if "decimator_state" in structs %}
    {{ structs.decimator_state }} decimator;
{% endif %}
    int64_t values_fed;
};

#ifdef __cplusplus
}
#endif

#endif
