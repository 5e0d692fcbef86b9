/* A buzz that is shaped like one of the words, and what Python made of it. {{ mark }}. */

#define FRAMES {{ checksums | length }}
#define PARTS {{ parts | length }}
#define SAID {{ NAME }}_WORD_{{ enumerators[said.word] }}
#define THRESHOLD {{ said.threshold }}  /* the model's own, unless this sound does not reach it */
#define WORDS {{ heard | length }}

#define PART(field) {{ "{" }}#field, offsetof({{ name }}_state, field), sizeof(({{ name }}_state *)0)->field}
static const struct { const char *name; size_t offset, size; } parts[PARTS] = {
{% for part in parts %}
    PART({{ part }}),
{% endfor %}
};

/* Index, start, end and confidence, and then a row that matches no word. */
static const int32_t words[WORDS + 1][4] = {
{% for word in heard %}
    {{ "{" }}{{ word | join(", ") }}},
{% endfor %}
    {-1, 0, 0, 0},
};

/* The upper 31 bits of the CRC-32 of each part of the state after each frame. */
static const uint32_t checksums[FRAMES][PARTS] = {{ checksums | array }};

static const int16_t samples[FRAMES * {{ NAME }}_FRAME * {{ NAME }}_CHANNELS] = {{ said.blocks.ravel() | array }};
