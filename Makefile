# Builds ./mmbench. docs/building.md explains the variables.

BUILD ?= build
PROGRAM ?= mmbench
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
NVCCFLAGS ?= -O3
PKG_CONFIG ?= pkg-config
# `make NVCC=` leaves CUDA out.
NVCC ?= $(firstword $(if $(CUDA_HOME),$(wildcard $(CUDA_HOME)/bin/nvcc)) $(shell command -v nvcc) \
                    $(wildcard /usr/local/cuda/bin/nvcc))
# Each architecture adds a minute or two, so only this machine's are built.
LOCAL_ARCHS = $(addprefix sm_,$(subst .,,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null)))
CUDA_ARCH ?= $(or $(filter $(LOCAL_ARCHS),$(shell $(NVCC) --list-gpu-code)),90a)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all clean units tools tidy install uninstall dist test-slurm FORCE

comma := ,
libdir = $(shell $(PKG_CONFIG) --silence-errors --variable=libdir $(1))
system_includes = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(1)))

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes \
            -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
HOST_FLAGS := -std=c23 -D_GNU_SOURCE -I. -Iinclude -fopenmp $(WARNINGS) \
              $(call system_includes,libcjson) -DBUILD_NVCC='"$(or $(NVCC),nvcc)"'
# OpenBLAS and cuBLAS are opened at run time, and found through these paths, after LD_LIBRARY_PATH.
RUN_PATHS := $(call libdir,openblas) $(call libdir,libcjson)
LIBRARIES := $(shell $(PKG_CONFIG) --silence-errors --libs libcjson) -fopenmp -ldl -lm

GPU_DEVICE := harness/device/gpu.c harness/device/gpu_limits.c
SOURCES := $(filter-out $(GPU_DEVICE) kernels/cpu/leaves.c, \
                        $(wildcard harness/*.c harness/*/*.c backends/*.c kernels/cpu/*.c))

ISAS := portable $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),avx2 avx512 avx512half)
isa_avx2 := -mavx2 -mfma
isa_avx512 := -mavx512f -mavx512vl -mfma
isa_avx512half := $(isa_avx512) -DHALF_WIDTH
LEAVES := $(foreach isa,$(ISAS),$(BUILD)/leaves/$(isa)_float.o $(BUILD)/leaves/$(isa)_double.o)

ifneq ($(NVCC),)
# nvcc knows where its own headers and libraries are.
nvcc_says = $(subst ",,$(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | sed -n 's/^.. $(1)=//p'))
CUDA_LIBDIRS := $(abspath $(filter-out %/stubs,$(patsubst -L%,%,$(call nvcc_says,LIBRARIES))))
HOST_FLAGS += -DWITH_CUDA $(patsubst -I%,-isystem %,$(call nvcc_says,INCLUDES))
LIBRARIES += $(CUDA_LIBDIRS:%=-L%) -lcudart -lstdc++
RUN_PATHS += $(CUDA_LIBDIRS)
SOURCES += $(wildcard kernels/cuda/*.cu kernels/cuda/*/*.cu harness/device/*.cu) \
           $(wildcard kernels/cuda/*.c backends/gpu/*.c) $(GPU_DEVICE)
ARCHS := $(if $(filter all,$(CUDA_ARCH)),$(shell $(NVCC) --list-gpu-code),$(subst $(comma), ,$(CUDA_ARCH)))
ARCHS := $(patsubst 90,90a,$(ARCHS:sm_%=%))
# Later GPUs compile this one's PTX when they first run it.
PTX_ARCH := $(lastword $(filter-out %a,$(ARCHS)))
DEVICE_FLAGS := -std=c++20 -I. -Iinclude -Xcompiler -Wall \
    $(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) \
    $(foreach arch,$(ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
    $(PTX_ARCH:%=-gencode arch=compute_%,code=compute_$(PTX_ARCH))
endif

OBJECTS := $(SOURCES:%=$(BUILD)/%.o) $(LEAVES)
UNITS := $(patsubst %.c,$(BUILD)/%,$(filter-out $(if $(NVCC),,tests/unit/gpu_% tests/unit/cuda_%),$(wildcard tests/unit/*.c)))
TOOLS := $(if $(NVCC),$(BUILD)/tools/measure_plans $(BUILD)/tools/fit_costs)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LIBRARIES) \
       -Wl,--enable-new-dtags $(RUN_PATHS:%=-Wl,-rpath,%)

all: $(PROGRAM)

$(PROGRAM): $(BUILD)/bench.c.o $(OBJECTS)
	$(LINK) $(LDLIBS)

# Says what is on and off, and rebuilds everything when that changes.
SETTINGS := $(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) $(DEVICE_FLAGS) $(NVCCFLAGS) $(RUN_PATHS)
$(BUILD)/settings: FORCE
	@printf '#if __GNUC__ < 16\n#error "mmbench needs GCC 16; name it with CC="\n#endif\n' | $(CC) -E -o /dev/null -
	@$(PKG_CONFIG) --exists libcjson || { echo "cJSON is missing: run scripts/setup.sh"; exit 1; }
	@mkdir -p $(@D)
	@echo '$(subst ',,$(SETTINGS))' | cmp -s - $@ || { echo '$(subst ',,$(SETTINGS))' > $@; \
	 echo "CPU kernels: $(ISAS)"; \
	 echo "OpenBLAS: $(if $(call libdir,openblas),on,not found now; it is looked for again at run time)"; \
	 echo "CUDA: $(if $(NVCC),on for $(strip $(ARCHS)) (CUDA_ARCH= chooses others),off (no nvcc), so only the CPU backends are built)"; }

$(BUILD)/%.c.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) $(EXTRA) -MMD -MP -c -o $@ $<

$(BUILD)/%.cu.o: %.cu $(BUILD)/settings
	@mkdir -p $(@D)
	$(NVCC) $(DEVICE_FLAGS) $(NVCCFLAGS) $(EXTRA) -MMD -MP -c -o $@ $<

# Tracking the variables of unrolled loops takes a third of their compile time.
LINES_ONLY := -g1
$(LEAVES): $(BUILD)/leaves/%.o: kernels/cpu/leaves.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(HOST_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LINES_ONLY) -ffp-contract=fast $(isa_$(firstword $(subst _, ,$*))) \
	    -DISA='"$(firstword $(subst _, ,$*))"' -DREAL=$(lastword $(subst _, ,$*)) -DLEAVES=leaves_$* \
	    -MMD -MP -c -o $@ $<

# These steps of GCC put branches into the checks' loops, which then take twice as long.
KEEP_LOOPS_FLAT := -fno-thread-jumps -fno-tree-sink -fno-split-paths -fno-tree-pre
# The part of -O3 that speeds those loops up. All of it takes twice as long to compile.
VECTORISE := -fvect-cost-model=dynamic -funswitch-loops
# The checks' exact sums break if a multiply and an add are fused.
$(BUILD)/harness/device/host_passes.c.o: EXTRA := -O2 $(LINES_ONLY) -fno-math-errno -fno-trapping-math -ffp-contract=off \
    $(VECTORISE) $(KEEP_LOOPS_FLAT)
$(BUILD)/harness/device/host_limits.c.o: EXTRA := -O3 -ffp-contract=fast -fno-sanitize=all
$(BUILD)/harness/check/dots.c.o: EXTRA := -ffp-contract=off
$(BUILD)/harness/device/gpu_passes.cu.o: EXTRA := -fmad=false

# From an archive, so that a unit test can stand in for one part of the program.
$(BUILD)/parts.a: $(OBJECTS) $(if $(NVCC),$(BUILD)/tools/forced_plan.c.o)
	rm -f $@ && $(AR) qcs $@ $^

units: $(UNITS)
$(UNITS): %: %.c.o $(BUILD)/parts.a
	$(LINK) $(shell $(PKG_CONFIG) --libs cmocka)

tools: $(TOOLS)
$(TOOLS): %: %.c.o $(BUILD)/parts.a
	$(LINK)

# clang-tidy cannot parse CUDA 13, so .cu files rely on nvcc's warnings.
tidy:
	printf '%s\n' bench.c $(filter %.c,$(SOURCES)) kernels/cpu/leaves.c $(wildcard examples/*.c tests/plugins/*.c) \
	    $(UNITS:$(BUILD)/%=%.c) $(if $(NVCC),$(wildcard tools/*.c)) | xargs -P "$$(nproc)" -I {} \
	    clang-tidy-22 --quiet {} -- $(HOST_FLAGS) -fno-caret-diagnostics -DISA='"portable"' -DREAL=float -DLEAVES=leaves_for_lint

ROOT = $(DESTDIR)$(PREFIX)
RELEASE := mmbench-$(shell sed -n 's/^.define MMBENCH_RELEASE "\(.*\)"/\1/p' harness/support.h)

$(BUILD)/mmbench.1: $(PROGRAM)
	$(abspath $<) --manual > $@

install: $(PROGRAM) $(BUILD)/mmbench.1
	install -D $(PROGRAM) "$(ROOT)/bin/mmbench"
	install -D -m 644 -t "$(ROOT)/include" include/mmbench.h
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/mmbench.1
	install -D -m 644 -t "$(ROOT)/share/doc/mmbench" LICENSE docs/*.md
	install -D -m 644 -t "$(ROOT)/share/mmbench" scripts/mmbench_*.py scripts/results.ipynb examples/*
	install -D -t "$(ROOT)/share/mmbench" scripts/plot.py
	install -D -t "$(ROOT)/share/mmbench/sweeps" scripts/sweeps/*.sh
	ln -sf ../share/mmbench/plot.py "$(ROOT)/bin/mmbench-plot"

uninstall:
	cd "$(ROOT)" && rm -rf bin/mmbench bin/mmbench-plot include/mmbench.h share/man/man1/mmbench.1 \
	    share/doc/mmbench share/mmbench

dist:
	git archive --prefix=$(RELEASE)/ --output=$(RELEASE).tar.gz HEAD

test-slurm: $(PROGRAM)
	tests/slurm.sh

clean:
	rm -rf $(BUILD) $(PROGRAM)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
