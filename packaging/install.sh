#!/bin/sh
# install.sh BUILD: copies what the Makefile built into the prefix, and describes it to pkg-config and CMake.
set -eu
umask 022

build=$1
packaging=$(dirname "$0")
case $LIBDIR in
    /*) libdir=$LIBDIR ;;
    *) libdir=$PREFIX/$LIBDIR ;;
esac
lib=${DESTDIR:-}$libdir

# The descriptions go by relative paths, so that a prefix can be moved.
relative() { realpath --canonicalize-missing --no-symlinks --relative-to="$1" "$2"; }
# For the right side of sed's `s|...|...|`.
replacement() { printf '%s\n' "$1" | sed 's/[\\&|]/\\&/g'; }
# A .pc file is split into words as by a shell.
word() { printf '%s\n' "$1" | sed "s/[\\\\ \"'#]/\\\\&/g"; }

# fill TEMPLATE FOLDER
fill() {
    mkdir -p "$2"
    sed -e "s|@VERSION@|$VERSION|" -e "s|@SONAME@|$SONAME|" -e "s|@SYSTEM_LIBS@|$SYSTEM_LIBS|" \
        -e "s|@PREFIX@|$(replacement "$(word "$PREFIX")")|" \
        -e "s|@PREFIX_TO_LIB@|$(replacement "$(word "$(relative "$PREFIX" "$libdir")")")|" \
        -e "s|@LIB_TO_PREFIX@|$(replacement "$(relative "$libdir" "$PREFIX")")|" \
        -e "s|@POINTER_SIZE@|$pointer_size|" \
        "$packaging/$1.in" >"$2/$1"
}

# The fifth byte of an ELF file is 1 for 32 bits, and 2 for 64.
pointer_size=$((4 * $(od -An -j4 -N1 -tu1 "$build/libskipstone.so")))

install -D -m 644 "$build/skipstone.h" "${DESTDIR:-}$PREFIX/include/skipstone.h"
install -D -m 644 "$build/libskipstone.a" "$lib/libskipstone.a"
install -m 755 "$build/libskipstone.so" "$lib/libskipstone.so.$VERSION"
ln -sf "libskipstone.so.$VERSION" "$lib/$SONAME"
ln -sf "$SONAME" "$lib/libskipstone.so"
fill skipstone.pc "$lib/pkgconfig"
fill skipstone-config.cmake "$lib/cmake/skipstone"
fill skipstone-config-version.cmake "$lib/cmake/skipstone"
if [ -f "$build/skipstone" ]; then
    install -D -m 755 "$build/skipstone" "${DESTDIR:-}$PREFIX/bin/skipstone"
fi
echo "installed Skipstone $VERSION in ${DESTDIR:-}$PREFIX"
