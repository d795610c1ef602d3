protoc = find_program('protoc-c', 'protoc')
proto_sources = []
foreach name : ['trace', 'typed_events']
  proto_sources += custom_target(
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
endforeach
