project(
  'tpimport',
  'c',
  version: '1.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTPIMPORT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wvla', '-Wformat=2',
                             '-Wno-format-nonliteral', '-Wno-missing-field-initializers'),
  language: 'c',
)

sqlite = dependency('sqlite3', version: '>=3.37')
linked = [
  dependency('libprotobuf-c'),
  dependency('libtraceevent', include_type: 'system'),
  dependency('libarchive'),
  dependency('zlib'),
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('libseccomp'),
  dependency('threads'),
  cc.find_library('unistring', has_headers: 'unistr.h'),
]
cc.has_header('uthash.h', required: true)
cc.has_header('xxhash.h', required: true)

public_headers = include_directories('include')
all_headers = [public_headers, include_directories('src')]
embed = find_program('scripts/embed')

subdir('protos')
subdir('sql')
subdir('src')

# Here, so that it is build/tpimport.
tpimport = executable('tpimport', cli_sources, cli_texts, dependencies: internals, install: true)
meson.override_find_program('tpimport', tpimport)

if not meson.is_subproject()
  subdir('packaging')
  cmocka = dependency('cmocka', required: get_option('tests'))
  python = find_program('python3', required: get_option('tests'))
  if cmocka.found() and python.found()
    subdir('test')
  endif
endif
