/* Imports through tpimport_push, for tests and the benchmark: push TRACE OUT.db CHUNK_SIZE */
#include <stdio.h>
#include <stdlib.h>

#include "tpimport.h"

int main(int count, char **words) {
    static char chunk[1 << 20];
    FILE *trace = count == 4 ? fopen(words[1], "rb") : NULL;
    if (!trace)
        return 2;
    size_t size = strtoul(words[3], NULL, 10);
    struct tpimport *import = tpimport_new(&(struct tpimport_options){
        .size = sizeof(struct tpimport_options), .flags = TPIMPORT_FORCE});
    tpimport_output_path(import, words[2]);
    for (size_t length; size <= sizeof chunk && (length = fread(chunk, 1, size, trace));)
        tpimport_push(import, chunk, length);
    int result = tpimport_finish(import);
    if (result != TPIMPORT_OK)
        fprintf(stderr, "%s\n", tpimport_error(import));
    tpimport_free(import);
    fclose(trace);
    return result;
}
