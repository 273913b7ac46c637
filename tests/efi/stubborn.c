// A UEFI application that starts \barebench.efi under firmware whose memory map changes during the
// first two calls of ExitBootServices, so that it refuses them.
#include <efi/efi.h>
#include <efi/efilib.h>

static EFI_EXIT_BOOT_SERVICES real_exit;

static EFI_STATUS EFIAPI reluctant_exit(EFI_HANDLE image, UINTN key)
{
    static int calls;
    EFI_PHYSICAL_ADDRESS page;
    if (++calls > 2)
        return real_exit(image, key);
    Print(L"stubborn: refusal %d\n", calls);
    BS->AllocatePages(AllocateAnyPages, EfiReservedMemoryType, 1, &page);
    return EFI_INVALID_PARAMETER;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    EFI_LOADED_IMAGE *self;
    EFI_HANDLE loader;
    InitializeLib(image, system);
    BS->HandleProtocol(image, &LoadedImageProtocol, (void **)&self);
    BS->LoadImage(FALSE, image, FileDevicePath(self->DeviceHandle, L"\\barebench.efi"), NULL, 0,
                  &loader);
    real_exit = BS->ExitBootServices;
    BS->ExitBootServices = reluctant_exit;
    return BS->StartImage(loader, NULL, NULL);
}
