/* Prints each word that the board's PDM microphone hears.
 * {{ mark }}, which writes it again each time: save a copy before you edit it. */
#include <PDM.h>
#include <{{ name }}.h>

/* The interrupt adds samples to a ring, and loop() takes them out. Its length is a power of two. */
static const uint32_t RING = 2048 * {{ NAME }}_CHANNELS;
static int16_t ring[RING];
static volatile uint32_t added, taken, overruns;
static {{ name }}_state state;

static void on_samples()
{
    static int16_t chunk[128];
    int bytes;
    while ((bytes = PDM.read(chunk, sizeof chunk)) > 0) {
        const uint32_t count = bytes / sizeof *chunk;
        if (added - taken + count > RING) {
            overruns = overruns + 1;
            continue;
        }
        for (uint32_t i = 0; i < count; i++) {
            ring[(added + i) % RING] = chunk[i];
        }
        added = added + count;
    }
}

static void on_word(const {{ name }}_word *word, void *)
{
    /* To act on a word, compare word->index with {{ NAME }}_WORD_{{ enumerators[0] }} and its like. */
    Serial.print(word->text);
    Serial.print(" ");
    Serial.println(word->confidence);
}

void setup()
{
    Serial.begin(115200);
    {{ name }}_init(&state);
    PDM.onReceive(on_samples);
    while (!PDM.begin({{ NAME }}_CHANNELS, {{ NAME }}_SAMPLE_RATE)) {
        Serial.println("The microphone did not start. Does this board offer the export's sample rate?");
        delay(1000);
    }
}

void loop()
{
    static uint32_t overruns_seen;
    if (overruns_seen != overruns) {
        overruns_seen = overruns;
        Serial.println("Overrun: loop() was too slow, and audio was lost.");
    }
    const uint32_t start = taken % RING, waiting = added - taken;
    const uint32_t count = waiting < RING - start ? waiting : RING - start;
    {{ name }}_feed(&state, &ring[start], count, on_word, NULL);
    taken = taken + count;
}
