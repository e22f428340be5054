"""Builds a user's project outside the checkout. BUILD_UNDER_TEST names warpcheck's build folder."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
BUILD = Path(os.environ["BUILD_UNDER_TEST"])
GOOGLETEST_SOURCES = Path("/usr/src/googletest")
PRIVATE_LIBRARIES = ("fmt", "nlohmann_json", "tomlplusplus", "CLI11")

AS_SUBDIRECTORY = f'add_subdirectory("{CHECKOUT}" warpcheck)\n'
OWN_GOOGLETEST = f'add_subdirectory("{GOOGLETEST_SOURCES}" googletest EXCLUDE_FROM_ALL)\n'
USERS_TARGETS = "enable_testing()\nadd_subdirectory(project)\n"
TAGGED_TEST = "warpcheck_add_test(tagged_test SOURCES tagged.cu tagged_test.cc)\n"
THROUGH_CCACHE = [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("CXX", "CUDA")]

needs_googletest_sources = unittest.skipUnless(
    GOOGLETEST_SOURCES.is_dir(), "needs GoogleTest's sources (apt: googletest)"
)


def read_cache(build: Path) -> dict[str, str]:
    return dict(re.findall(r"(?m)^([\w-]+):\w+=(.*)$", (build / "CMakeCache.txt").read_text()))


OURS = read_cache(BUILD)
CMAKE, CTEST, CPACK = (OURS[f"CMAKE_{tool}COMMAND"] for tool in ("", "CTEST_", "CPACK_"))


def same(*names: str) -> list[str]:
    """Options that give these variables the values that they have in the build under test."""
    return [f"-D{name}={OURS[name]}" for name in names if name in OURS]


SAME_TOOLCHAIN = [
    *same("CMAKE_CXX_COMPILER", "CMAKE_CUDA_COMPILER", "CMAKE_CUDA_HOST_COMPILER"),
    *same("CMAKE_PREFIX_PATH", "WARPCHECK_FETCH_DEPENDENCIES"),
    *same(*(f"{package}_DIR" for package in (*PRIVATE_LIBRARIES, "GTest", "benchmark"))),
]


def without(*packages: str) -> list[str]:
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]


class ConsumerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="warpcheck consumer "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.source = self.folder / "source"
        self.build = self.folder / "build"
        shutil.copytree(HERE / "project", self.source / "project")
        self.environment = {
            **os.environ,
            "CMAKE_GENERATOR": OURS["CMAKE_GENERATOR"],
            "CUDAARCHS": "75",
            "CUDAToolkit_ROOT": str(Path(OURS["CMAKE_CUDA_COMPILER"]).parents[1]),
        }

    def run_tool(self, *command: str | Path, succeeds: bool = True) -> str:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        output = done.stdout + done.stderr
        self.assertEqual(done.returncode == 0, succeeds, f"{command}\n{output}")
        return output

    def configure(self, languages: str, body: str, *options: str, succeeds: bool = True) -> str:
        (self.source / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.25)\nproject(consumer LANGUAGES {languages})\n{body}"
        )
        return self.run_tool(
            *(CMAKE, "-S", self.source, "-B", self.build),
            *("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *SAME_TOOLCHAIN, *options),
            succeeds=succeeds,
        )

    def compile_command(self, source: str) -> list[str]:
        """The command for a source, or for the unity file that includes it."""

        def builds_it(file: str) -> bool:
            if "/Unity/" in file:
                return f'{source}"' in Path(file).read_text()
            return file.endswith(source)

        entries = json.loads((self.build / "compile_commands.json").read_text())
        return str(next(e["command"] for e in entries if builds_it(e["file"]))).split()

    def assert_builds_and_passes(self) -> None:
        self.run_tool(CMAKE, "--build", self.build, "--parallel", str(os.cpu_count()))
        report = self.run_tool(CTEST, "--test-dir", self.build, "--output-on-failure")
        self.assertRegex(report, r"100% tests passed(, 0 tests failed)? out of 3\n")
        self.assertNotIn("Skipped", report)
        listed = self.run_tool(CTEST, "--test-dir", self.build, "--show-only=json-v1")
        plain, typed = (
            {each["name"]: each["value"] for each in test["properties"]}
            for test in json.loads(listed)["tests"]
            if "Measures" in test["name"]
        )
        for properties in (plain, typed):
            self.assertEqual(properties["ENVIRONMENT"], ["FIRST=1", "SECOND=2"])
            self.assertEqual(properties["TIMEOUT"], 600)
        self.assertEqual(plain["LABELS"], ["a", "b"])
        (exports,) = self.build.glob("project/CMakeFiles/Export/**/scale.cmake")
        self.assertNotRegex(exports.read_text(), "warpcheck::|INTERFACE_[A-Z_]+ ")


class Installed(ConsumerTest):
    def install_and_move(self) -> Path:
        self.run_tool(CMAKE, "--install", BUILD, "--prefix", "first")
        return (self.folder / "first").rename(self.folder / "moved")

    def assert_usable(self, prefix: Path, languages: str) -> None:
        for file in prefix.glob("**/cmake/warpcheck/*"):
            self.assertNotIn(str(CHECKOUT), file.read_text(), file)
        for line in self.run_tool("ldd", prefix / "bin/warpcheck").splitlines():
            if re.search("lib(warpcheck|fmt|toml)", line):
                self.assertIn(str(prefix), line)
        body = "find_package(warpcheck 0.1 REQUIRED)\n" + USERS_TARGETS
        self.configure(languages, body, f"-Dwarpcheck_ROOT={prefix}", *without(*PRIVATE_LIBRARIES))
        self.assert_builds_and_passes()

    def test_a_moved_prefix(self) -> None:
        self.assert_usable(self.install_and_move(), "CXX CUDA")

    def test_a_program_that_links_the_driver_in_every_way_needs_none(self) -> None:
        (self.source / "user.cc").write_text(
            "#include <cuda.h>\nint NAME() { return cuInit(0); }\n"
        )
        (self.source / "main.cc").write_text(
            "int archived();\nint shared();\nint own();\n"
            "int main() { return archived() + shared() + own(); }\n"
        )
        (self.source / "fake.cc").write_text(
            '#include <cstdio>\nextern "C" int cuInit(unsigned) { std::puts("<real>"); return 0; }\n'
        )
        body = """find_package(warpcheck REQUIRED)
            if(NOT TARGET CUDA::cuda_driver)
              message("The toolkit has no stub.")
              return()
            endif()
            add_link_options(LINKER:--no-as-needed)
            add_library(archived STATIC user.cc)
            add_library(shared SHARED user.cc)
            add_executable(own main.cc user.cc)
            foreach(target archived shared own)
              target_compile_definitions(${target} PRIVATE NAME=${target})
              target_link_libraries(${target} PRIVATE CUDA::cuda_driver)
            endforeach()
            add_library(fake SHARED fake.cc)
            set_target_properties(fake PROPERTIES OUTPUT_NAME cuda SOVERSION 1
              LIBRARY_OUTPUT_DIRECTORY driver)
            warpcheck_enable(own)
            target_link_libraries(own PRIVATE archived shared)
        """
        root = f"-Dwarpcheck_ROOT={self.install_and_move()}"
        if "has no stub" in self.configure("CXX", body, root):
            self.skipTest("needs the toolkit's stub of the driver")
        self.run_tool(CMAKE, "--build", self.build)
        self.environment["WARPCHECK_BACKEND"] = "model"
        self.run_tool(self.build / "own")
        self.assertNotIn("[libcuda.so", self.run_tool("readelf", "--dynamic", self.build / "own"))

        # Where there is a driver, it gets the calls unless the model does.
        paths = [str(self.build / "driver"), os.environ.get("LD_LIBRARY_PATH")]
        self.environment["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
        for backend, calls in (("model", 0), ("off", 3)):
            self.environment["WARPCHECK_BACKEND"] = backend
            self.assertEqual(self.run_tool(self.build / "own").count("<real>"), calls)

    def test_the_benchmark_recipe(self) -> None:
        page = (CHECKOUT / "docs/benchmarks.md").read_text()
        recipe, example = re.findall(r"(?ms)^```(?:cmake|cpp)\n(.*?)^```", page)[:2]
        (self.source / "copy_benchmark.cu").write_text(example)
        self.configure("CXX CUDA", recipe, f"-Dwarpcheck_ROOT={self.install_and_move()}")
        self.run_tool(CMAKE, "--build", self.build)
        self.assertIn("efficiency=100", self.run_tool(self.build / "copy_benchmark"))

    def test_the_archive_in_a_project_without_cxx(self) -> None:
        self.run_tool(CPACK, "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "packed")
        (archive,) = self.folder.glob("packed/warpcheck-*.tar.gz")
        self.run_tool("tar", "xzf", archive)
        self.assert_usable(self.folder / archive.name.removesuffix(".tar.gz"), "CUDA")

    def test_a_target_that_is_named_after_its_source_keeps_its_intermediate_files(self) -> None:
        body = (
            "find_package(warpcheck REQUIRED)\nadd_executable(scale project/scale.cu)\n"
            "target_link_libraries(scale PRIVATE warpcheck::gtest_main)\nwarpcheck_enable(scale)\n"
        )
        root = f"-Dwarpcheck_ROOT={self.install_and_move()}"
        self.configure("CUDA", body, root, "-DCMAKE_CUDA_FLAGS=--keep")
        self.run_tool(CMAKE, "--build", self.build, "--parallel", "2")
        has_kernel = [".entry" in file.read_text() for file in self.build.glob("*.ptx")]
        self.assertEqual(sorted(has_kernel), [False, True])

    @unittest.skipUnless(shutil.which("ccache"), "needs ccache")
    def test_tags_are_read_from_the_source_that_was_built(self) -> None:
        options = (f"-Dwarpcheck_ROOT={self.install_and_move()}", *THROUGH_CCACHE)
        body = "find_package(warpcheck REQUIRED)\n" + TAGGED_TEST
        checkouts = [self.folder / name for name in ("one/worktree", "one")]
        for checkout in checkouts:
            self.source, self.build = checkout, checkout / "build"
            shutil.copytree(HERE / "tagged", checkout, dirs_exist_ok=True)
            self.environment |= {"CCACHE_DIR": str(self.folder / "cache"), "CCACHE_NOHASHDIR": "1"}
            self.environment["CCACHE_BASEDIR"] = str(checkout)
            self.configure("CXX CUDA", body, *options)
            self.run_tool(CMAKE, "--build", self.build, "--parallel", "2")
        program = self.build / "tagged_test"
        other, own = (checkout / "tagged.cu" for checkout in checkouts)
        self.assertIn(str(checkouts[0]).encode(), program.read_bytes(), "ccache gave no hit")
        lines = own.read_text().splitlines(keepends=True)

        other.write_text("".join(reversed(lines)))
        self.assertIn(f"from {own}\n", self.run_tool(program))
        shutil.rmtree(checkouts[0])
        self.run_tool(program)

        changed = "tagged.cu has changed since this program was built. Build it again."
        own.write_text("".join(reversed(lines)))
        self.assertIn(changed, self.run_tool(program, succeeds=False))

        # In a fresh checkout every file is new, so only another size shows a change.
        os.utime(self.source / "CMakeLists.txt", (time.time() + 2,) * 2)
        own.write_text("".join(lines))
        self.run_tool(program)
        own.write_text("".join(["\n", *lines]))
        self.assertIn(changed, self.run_tool(program, succeeds=False))

    def test_tags_are_read_from_a_library_beside_the_project(self) -> None:
        library = shutil.copytree(HERE / "tagged", self.folder / "library")
        (library / "CMakeLists.txt").write_text("project(library)\n")
        shutil.copy(library / "tagged_test.cc", self.source)
        (self.source / "tagged.cu").write_text("// Another file of that name.\n")
        body = "find_package(warpcheck REQUIRED)\n" + TAGGED_TEST.replace(
            " tagged.cu", " ../library/tagged.cu"
        )
        self.configure("CXX CUDA", body, f"-Dwarpcheck_ROOT={self.install_and_move()}")
        self.run_tool(CMAKE, "--build", self.build, "--parallel", "2")
        source = library / "tagged.cu"
        os.utime(source, (time.time() + 7200,) * 2)  # As from a server whose clock is ahead.
        self.assertIn(f"from {source}\n", self.run_tool(self.build / "tagged_test"))

        source.write_text("\n" + source.read_text())
        newer_copy = shutil.copy(self.build / "tagged_test", self.build / "copy")
        self.assertIn("tagged.cu has changed", self.run_tool(newer_copy, succeeds=False))

    def test_another_googletest_release_is_refused(self) -> None:
        body = (
            "add_library(GTest::gmock INTERFACE IMPORTED)\n"
            "set(GTest_VERSION 1.99.0)\nfind_package(warpcheck REQUIRED)\n"
        )
        root = f"-Dwarpcheck_ROOT={self.install_and_move()}"
        self.assertRegex(self.configure("CXX", body, root, succeeds=False), r"GoogleTest\s+1\.99")


class Subproject(ConsumerTest):
    """What can be seen without building."""

    def test_the_parent_is_left_as_it_was(self) -> None:
        (self.source / "own.cc").touch()
        own = "find_package(CUDAToolkit REQUIRED)\nadd_library(own own.cc)\n"
        self.configure("CXX", own)
        cache, command = read_cache(self.build), self.compile_command("own.cc")
        self.configure("CXX", AS_SUBDIRECTORY + own + "enable_testing()\n")

        self.assertEqual(self.compile_command("own.cc"), command)
        changed = {name for name, _ in read_cache(self.build).items() - cache.items()}
        changed -= {"CMAKE_NUMBER_OF_MAKEFILES"}
        self.assertEqual({n for n in changed if n in cache or re.match("CMAKE_|BUILD_", n)}, set())
        self.assertIn("Total Tests: 0", self.run_tool(CTEST, "--test-dir", self.build, "-N"))
        self.assertNotIn("/tests/", (self.build / "compile_commands.json").read_text())
        self.run_tool(CMAKE, "--install", self.build, "--prefix", "installed")
        self.assertFalse((self.folder / "installed").exists())

    def test_the_model_is_optimised_without_a_build_type(self) -> None:
        self.configure("CUDA", AS_SUBDIRECTORY + USERS_TARGETS)
        self.assertIn("-O2", self.compile_command("memory/rules/volta.cc"))
        self.assertNotIn("-O2", self.compile_command("scale.cu"))

    def test_line_information_gives_way_to_device_debugging(self) -> None:
        debugging = 'target_compile_options(scale PRIVATE "$<$<CONFIG:Debug>:-g;-G>")\n'
        body = AS_SUBDIRECTORY + "add_library(scale project/scale.cu)\nwarpcheck_enable(scale)\n"
        for build_type, flag in (("Debug", "-G"), ("Release", "-lineinfo")):
            self.configure("CXX CUDA", body + debugging, f"-DCMAKE_BUILD_TYPE={build_type}")
            self.assertEqual({"-G", "-lineinfo"} & set(self.compile_command("scale.cu")), {flag})

    @needs_googletest_sources
    def test_the_parents_googletest_is_used(self) -> None:
        self.configure("C CXX", OWN_GOOGLETEST + AS_SUBDIRECTORY)
        self.assertIn(str(GOOGLETEST_SOURCES), " ".join(self.compile_command("listener.cc")))

    @needs_googletest_sources
    def test_a_googletest_that_comes_too_late_is_refused(self) -> None:
        output = self.configure("C CXX", AS_SUBDIRECTORY + OWN_GOOGLETEST, succeeds=False)
        self.assertRegex(output, r"Add\s+GoogleTest\s+before\s+warpcheck")


class TopLevel(ConsumerTest):
    def configure_without_testing(self, *options: str) -> str:
        return self.run_tool(
            *(CMAKE, "-S", CHECKOUT, "-B", self.build, "--no-warn-unused-cli"),
            *("-DBUILD_TESTING=OFF", *SAME_TOOLCHAIN, *options),
        )

    def test_build_testing_off_leaves_out_the_tests_and_their_warnings(self) -> None:
        self.assertNotIn("CMake Warning", self.configure_without_testing())
        self.assertFalse((self.build / "tests").exists())

    def test_warpchecks_own_option_overrides_it(self) -> None:
        self.configure_without_testing("-DWARPCHECK_BUILD_TESTS=ON")
        self.assertTrue((self.build / "tests").exists())


class MissingLibraries(ConsumerTest):
    def test_all_are_named_with_one_command(self) -> None:
        options = [*without("fmt", "GTest"), "-DWARPCHECK_FETCH_DEPENDENCIES=OFF"]
        output = self.configure("CXX", AS_SUBDIRECTORY, *options, succeeds=False)
        self.assertIn("sudo apt-get install libfmt-dev libgmock-dev\n", output)

    @needs_googletest_sources
    def test_fetched_ones_are_used(self) -> None:
        (self.folder / "fmt/include").mkdir(parents=True)
        self.configure(
            *("CXX", AS_SUBDIRECTORY, *without("fmt", "GTest")),
            *("-DWARPCHECK_FETCH_DEPENDENCIES=ON", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON"),
            f"-DFETCHCONTENT_SOURCE_DIR_WARPCHECK_FMT={self.folder}/fmt",
            f"-DFETCHCONTENT_SOURCE_DIR_WARPCHECK_GTEST={GOOGLETEST_SOURCES}",
        )
        self.assertIn(f"{self.folder}/fmt/include", " ".join(self.compile_command("core/text.cc")))
        self.assertIn(str(GOOGLETEST_SOURCES), " ".join(self.compile_command("listener.cc")))


class FromGit(ConsumerTest):
    def test_fetch_content(self) -> None:
        # A repository of the files as they are now, committed or not.
        repository = self.folder / "warpcheck.git"
        git = ("git", f"--git-dir={repository}", f"--work-tree={CHECKOUT}")
        self.run_tool("git", "init", "--bare", repository)
        self.run_tool(*git, "add", "--all", CHECKOUT)
        self.run_tool(*git, "-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "Test")
        commit = self.run_tool(*git, "rev-parse", "HEAD").strip()

        # With these folders and this launcher, the library is compiled by the same relative paths
        # and flags as in the build under test. So its ccache, if it has one, saves minutes.
        clone = self.folder / "clone"
        binaries = clone / "build" / BUILD.name
        body = (
            "include(FetchContent)\n"
            f'FetchContent_Declare(warpcheck GIT_REPOSITORY "{repository.as_uri()}" GIT_TAG {commit}'
            f' SOURCE_DIR "{clone}" BINARY_DIR "{binaries}" PATCH_COMMAND mkdir -p "{binaries}")\n'
            "FetchContent_MakeAvailable(warpcheck)\n"
        )
        self.environment.update(CMAKE_GENERATOR="Unix Makefiles", CCACHE_BASEDIR=str(clone))
        alike = same("CMAKE_BUILD_TYPE", "WARPCHECK_WERROR")
        if cache := OURS.get("CMAKE_CXX_COMPILER_LAUNCHER"):
            launcher = f"{sys.executable};{HERE / 'compile_from.py'};{binaries};{cache}"
            alike.append(f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}")
        # No other test builds warpcheck without the trace backend.
        if self.environment.get("WARPCHECK_BACKEND") == "trace":
            self.environment["WARPCHECK_BACKEND"] = "model"
        self.configure("CUDA", body + USERS_TARGETS, *alike, *without("SanitizerAPI"))
        self.assert_builds_and_passes()


class FromSubdirectory(ConsumerTest):
    @needs_googletest_sources
    def test_a_parent_with_its_own_googletest_and_strong_opinions(self) -> None:
        opinions = (
            "set(CMAKE_CXX_STANDARD 14)\nset(CMAKE_CXX_VISIBILITY_PRESET hidden)\n"
            "set(CMAKE_UNITY_BUILD ON)\nset(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
            "add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wconversion$<SEMICOLON>-Werror>)\n"
        )
        self.configure("C CXX CUDA", OWN_GOOGLETEST + opinions + AS_SUBDIRECTORY + USERS_TARGETS)
        self.assert_builds_and_passes()


if __name__ == "__main__":
    unittest.main()
