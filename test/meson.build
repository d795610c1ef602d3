environment = {
  'TPIMPORT': tpimport.full_path(),
  'TPIMPORT_SANITIZER': get_option('b_sanitize'),
  'PYTHONDONTWRITEBYTECODE': '1',
  # So that a finding cannot pass for an expected status.
  'ASAN_OPTIONS': 'abort_on_error=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1',
}
helpers = [
  tpimport,
  extension,
  executable('push', 'push.c', dependencies: tpimport_dep),
  shared_library('inject', 'inject.c', override_options: 'b_sanitize=none',
                 dependencies: cc.find_library('dl', required: false)),
]

foreach line : import('fs').read('golden/index').split('\n')
  if line != '' and not line.startswith('#')
    name = line.split()[0]
    test(name, python, args: [files('golden.py'), name], env: environment, depends: tpimport,
         suite: 'golden', timeout: 300)
  endif
endforeach

foreach name : ['command', 'damage', 'docs', 'faults', 'page', 'properties', 'recordings']
  test(name, python, args: ['-m', 'unittest', 'test_' + name], env: environment, depends: helpers,
       workdir: meson.current_source_dir(), suite: 'python', timeout: 1500, priority: 1)
endforeach

test(
  'library',
  executable('test_library', 'test_library.c',
             dependencies: [tpimport_dep, sqlite, cmocka, dependency('threads')]),
  args: meson.current_source_dir() / 'data',
  env: environment,
  suite: 'unit',
  timeout: 300,
)

if get_option('fuzzer')
  executable('fuzz_import', 'fuzz/fuzz_import.c', dependencies: internals,
             link_args: '-fsanitize=fuzzer')
endif
