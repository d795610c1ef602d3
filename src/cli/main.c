#include "tpimport.h"
#include <stdio.h>
#include <string.h>
static void w(void*c,const char*m){(void)c;fprintf(stderr,"warning: %s\n",m);}
int main(int n,char**v){struct tpimport_options o={.size=sizeof o,.flags=1,.warning=w}; if(n>3)o.inodes_path=v[2];
struct tpimport*i=tpimport_new(&o); int r=tpimport_output_path(i,v[n-1])||tpimport_read_path(i,v[n-2]); if(r)fprintf(stderr,"%s\n",tpimport_error(i)); tpimport_free(i); return r;}
