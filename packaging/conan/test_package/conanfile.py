"""Builds and runs the consumer project against the package."""

import os

from conan import ConanFile
from conan.tools.build import can_run
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout


class MapsideTestConan(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeDeps"

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(self, src_folder=os.path.join(os.pardir, os.pardir, "consumer"))

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.user_presets_path = False
        options = self.dependencies["mapside"].options
        toolchain.cache_variables["WITH_MPI"] = bool(options.with_mpi)
        toolchain.cache_variables["WITH_FORMATS"] = all((options.with_compressed, options.with_json, options.with_parquet))
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def test(self) -> None:
        if can_run(self):
            CMake(self).ctest(cli_args=["--output-on-failure", "--no-tests=error"])
