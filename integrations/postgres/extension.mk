# The part of the build that PGXS does. The Makefile runs it in the build folder, and says where the library is.
VPATH := $(ROOT)/integrations/postgres
vpath %.c $(VPATH)/src

MODULE_big := skipstone
OBJS := $(notdir $(patsubst %.c,%.o,$(wildcard $(VPATH)/src/*.c)))
EXTENSION := skipstone
DATA := $(notdir $(wildcard $(VPATH)/skipstone--*.sql))
SHLIB_LINK := $(LINK_LIBRARY) -Wl,--version-script=$(VPATH)/exports.map
# The server's headers do not pass -Wextra, which spares system headers.
PG_CPPFLAGS := -I$(ROOT)/include -isystem $(shell $(PG_CONFIG) --includedir-server)
PG_CFLAGS := $(WARNINGS) -Wno-declaration-after-statement
# The JIT could not inline calls into the library, so its bitcode would be of no use.
override with_llvm := no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard $(VPATH)/src/*.h) $(ROOT)/include/skipstone.h
$(shlib): $(LIBRARY) $(VPATH)/exports.map
