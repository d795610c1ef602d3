install_man('tpimport.1')
install_data('tpimport.bash', rename: 'tpimport',
             install_dir: get_option('datadir') / 'bash-completion/completions')
