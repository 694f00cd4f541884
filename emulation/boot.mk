BOOT ?= build/boot
# The commit that the guest is updated from: release 0.2.0.
EARLIER ?= b831ee6
SCRIPTS += $(wildcard emulation/boot/*.sh)
SHIPPED := pyproject.toml README.md LICENSE edge training models_onnx systemd
SHIPPED_FILES = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(SHIPPED)))
BUILD_RELEASE = PYTHON=$(abspath $(BIN))/python emulation/boot/release.sh $(BOOT)/system $(@D)

.PHONY: check-boot

# The installer and the unit under real systemd, in QEMU. As root, on Debian for amd64.
# Needs mmdebstrap, qemu-system-x86 and acpica-tools.
check-boot: $(VENV)/.base $(BOOT)/gpio.aml $(addprefix $(BOOT)/,$(EARLIER)/.built this/.built next/.built)
	$(BIN)/python emulation/boot/scenario.py $(BOOT) $(EARLIER) $(BOOT_FLAGS)

$(BOOT)/gpio.aml: emulation/boot/gpio.asl
	mkdir -p $(BOOT)
	iasl -vs -p $(basename $@) $< >/dev/null

$(BOOT)/system.built: emulation/boot/system.sh | $(BIN)/python
	rm -rf $(BOOT)/system && mkdir -p $(BOOT)
	PYTHON=$(BIN)/python $< $(BOOT)/system
	touch $@

$(BOOT)/$(EARLIER)/.built: emulation/boot/release.sh $(BOOT)/system.built
	rm -rf $(@D) && mkdir -p $(@D)/source
	git archive $(EARLIER) $(SHIPPED) | tar -xC $(@D)/source
	$(BUILD_RELEASE)
	touch $@

# This checkout twice, each under a version of its own, for a roll-back within one store format.
$(BOOT)/this/.built $(BOOT)/next/.built: $(BOOT)/%/.built: emulation/boot/release.sh $(BOOT)/system.built $(SHIPPED_FILES)
	rm -rf $(@D) && mkdir -p $(@D)/source
	@cp --parents $(SHIPPED_FILES) $(@D)/source
	sed -i 's/^\(version = "[^"]*\)/\1+$*/' $(@D)/source/pyproject.toml
	$(BUILD_RELEASE)
	touch $@
