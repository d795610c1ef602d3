if get_option('fuzzer')
  executable('fuzz_import', 'fuzz/fuzz_import.c', dependencies: internals, link_args: '-fsanitize=fuzzer')
endif
