{% include "origin.c" %}
/* Translated from the Python kernels that the comments name: to change it, export again. */
#include "{{ name }}.h"
{% if has_floats %}

#include <float.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "This model needs each float operation as written: compile without -ffast-math and -funsafe-math-optimizations."
#endif
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "Every float operation must round to single precision: compile without x87 arithmetic."
#endif

/* A fused multiply-add rounds once, where the kernels round twice. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
{% endif %}

/* Each stage stays a function of its own, so that a profiler can tell them apart. */
#ifdef __GNUC__
#define STAGE __attribute__((noinline))
#else
#define STAGE
#endif
{% if "MATH" in built_ins | join %}

#ifdef __GNUC__
#define MATH(function) __builtin_##function
#else
#include <math.h>
#define MATH(function) function
#endif
{% endif %}

/* Settings and sizes */

#define {{ NAME }}_SCORED_FRAME {{ assembly.frame_samples * program.factor }}  /* samples between the decoder's frames */
#define {{ NAME }}_DELAY {{ assembly.delay_samples * program.factor }}  /* samples by which those lag the input */
#define {{ NAME }}_MOST_AT_ONCE 0x10000  /* values in one call of a kernel, whose indices have 32 bits */
{{ declarations.private_constants.values() | join("\n") }}

/* The shapes of the tables, whose values end this file */

{{ declarations.private_structs.values() | join("\n\n") }}

static const {{ structs.pipeline }} *{{ name }}_tables(void);
{% if "decimator" in tables %}
static const {{ structs.decimator }} {{ name }}_filters = {{ tables.decimator }};
{% endif %}

/* The kernel language's built-ins */

{{ built_ins | join("\n") }}

/* The kernels */

{{ functions | join("\n\n") }}

/* The interface */

static int64_t {{ name }}_frame_time(const {{ name }}_state *state, int32_t frame)
{
    const int64_t sample = (int64_t)frame * {{ NAME }}_SCORED_FRAME - {{ NAME }}_DELAY;
    const int64_t last = (int64_t)((uint64_t)state->values_fed / {{ NAME }}_CHANNELS);
    return sample < 0 ? 0 : sample < last ? sample : last;
}

static void {{ name }}_report(const {{ name }}_state *state, const int32_t *row, {{ name }}_listener *listener, void *context)
{
    {{ name }}_word word;
    word.index = row[{{ columns.WORD }}];
    word.text = {{ name }}_words[word.index];
    word.start = {{ name }}_frame_time(state, row[{{ columns.START }}]);
    word.end = {{ name }}_frame_time(state, row[{{ columns.END }}]);
    word.confidence = row[{{ columns.CONFIDENCE }}];
    listener(&word, context);
}

void {{ name }}_init({{ name }}_state *state)
{
    /* Volatile, or compilers turn the loop into a call to memset. */
    volatile unsigned char *bytes = (volatile unsigned char *)state;
    for (size_t i = 0; i < sizeof *state; i++) {
        bytes[i] = 0;
    }
}

void {{ name }}_feed({{ name }}_state *state, const int16_t *samples, size_t count, {{ name }}_listener *listener, void *context)
{
    while (count > 0) {
        int32_t words[1][{{ columns.WORD_COLUMNS }}];
        const int32_t offered = count < {{ NAME }}_MOST_AT_ONCE ? (int32_t)count : {{ NAME }}_MOST_AT_ONCE;
        const int32_t taken = {{ call("feed", "samples", "0", "offered", "words") }};
        samples += taken;
        count -= (size_t)taken;
        state->values_fed += taken;
        if (state->pipeline.heard > 0) {
            {{ name }}_report(state, words[0], listener, context);
        }
    }
}

void {{ name }}_flush({{ name }}_state *state, {{ name }}_listener *listener, void *context)
{
    bool done = false;
    while (!done) {
        int32_t words[1][{{ columns.WORD_COLUMNS }}];
        done = {{ call("flush", "words") }};
        if (state->pipeline.heard > 0) {
            {{ name }}_report(state, words[0], listener, context);
        }
    }
    const {{ control_struct }} settings = state->pipeline.decoder.control;
    {{ name }}_init(state);
    state->pipeline.decoder.control = settings;
    state->pipeline.decoder.control.countdown = 0;
}

bool {{ name }}_set_active({{ name }}_state *state, int32_t word, bool active)
{
    if (word < 0 || word >= {{ NAME }}_WORD_COUNT) {
        return false;
    }
    {{ call("set_active", "word", "active") }};
    return true;
}

bool {{ name }}_set_threshold({{ name }}_state *state, int32_t word, int32_t threshold)
{
    if (word < 0 || word >= {{ NAME }}_WORD_COUNT || threshold < 0 || threshold > {{ certain }}) {
        return false;
    }
    {{ call("set_threshold", "word", "threshold") }};
    return true;
}

void {{ name }}_wake({{ name }}_state *state)
{
    {{ call("wake_up", "0") }};
}

bool {{ name }}_awake(const {{ name }}_state *state)
{
    (void)state;  /* unused if there is no wake phrase */
    return {{ call("was_awake", "0") }};
}

bool {{ name }}_resting(const {{ name }}_state *state)
{
    return state->pipeline.resting != 0;
}

/* The model */

const char *const {{ name }}_words[{{ NAME }}_WORD_COUNT] = {
{% for word in words %}
    {{ word | string }},
{% endfor %}
};

static const {{ structs.pipeline }} {{ name }}_model = {{ tables.pipeline }};

static const {{ structs.pipeline }} *{{ name }}_tables(void)
{
    return &{{ name }}_model;
}
