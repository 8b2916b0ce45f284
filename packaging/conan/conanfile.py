"""Conan 2 recipe. From the root of a checkout: conan create packaging/conan"""

import os
import re

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy, load, save

FORMATS = {
    "compressed": ["isa-l/[>=2.30]", "zstd/[>=1.5 <2]"],
    "json": ["simdjson/[>=3]"],
    "parquet": ["arrow/[>=19]"],
}


class MapsideConan(ConanFile):
    name = "mapside"
    description = "Fast aggregation by key: in memory, on disk or on a cluster"
    license = "MIT"
    topics = ("aggregation", "hash-map", "header-only")
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    options = {f"with_{name}": [True, False] for name in ("mpi", *FORMATS)}
    default_options = {
        **dict.fromkeys(options, False),
        **{f"arrow/*:{name}": True for name in ("parquet", "with_thrift", "with_snappy", "with_zlib", "with_zstd")},
    }
    no_copy_source = True

    @property
    def _checkout(self) -> str:
        return os.path.join(self.recipe_folder, os.pardir, os.pardir)

    def set_version(self) -> None:
        header = load(self, os.path.join(self._checkout, "include", "mapside", "version.hpp"))
        self.version = ".".join(re.findall(r"version_[a-z]+ = (\d+);", header))

    def export_sources(self) -> None:
        for pattern in ("include/*", "LICENSE"):
            copy(self, pattern, self._checkout, self.export_sources_folder)
        copy(self, "mapside-mpi.cmake", self.recipe_folder, os.path.join(self.export_sources_folder, "cmake"))
        precompiled = os.path.join(self._checkout, "packaging", "cmake", "precompiled")
        copy(self, "*", precompiled, os.path.join(self.export_sources_folder, "cmake"))

    def requirements(self) -> None:
        for name, libraries in FORMATS.items():
            for library in libraries if self.options.get_safe(f"with_{name}") else []:
                self.requires(library)

    def validate(self) -> None:
        if self.settings.get_safe("compiler.cppstd"):
            check_min_cppstd(self, 20)

    def package(self) -> None:
        for pattern in ("include/*", "cmake/*"):
            copy(self, pattern, self.source_folder, self.package_folder)
        # A format needs no more than mapside::mapside, which links whatever the package requires.
        for name in FORMATS:
            target = f"mapside::{name}"
            text = f"add_library({target} INTERFACE IMPORTED)\ntarget_link_libraries({target} INTERFACE mapside::mapside)"
            path = os.path.join(self.package_folder, "cmake", f"mapside-{name}.cmake")
            save(self, path, f"if(NOT TARGET {target})\n{text}\nendif()\n")
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))

    def package_id(self) -> None:
        self.info.clear()

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        self.cpp_info.set_property("cmake_config_version_compat", "AnyNewerVersion")
        if self.settings.os in ("Linux", "FreeBSD"):
            self.cpp_info.system_libs = ["pthread"]
        modules = ["precompiled", *(name for name in ("mpi", *FORMATS) if self.options.get_safe(f"with_{name}"))]
        self.cpp_info.set_property("cmake_build_modules", [f"cmake/mapside-{name}.cmake" for name in modules])
