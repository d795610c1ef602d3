extension = shared_module(
  'tpimport',
  'extension.c',
  storage_sources,
  name_prefix: '',
  c_args: '-DTPIMPORT_EXTENSION',
  link_whole: core,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'extension.map',
  link_depends: 'extension.map',
  dependencies: [linked, sqlite.partial_dependency(compile_args: true)],
  kwargs: part,
  install: true,
  install_dir: get_option('libdir') / 'sqlite3',
)
